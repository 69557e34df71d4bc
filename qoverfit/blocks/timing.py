"""Timing returns: what a trial earns by varying its position, with the market's drift left out.

A position `x` is known at a bar's open and is credited with the market's move `r` from that open
to the next. A stop or target hit inside a bar therefore leaves at the next open, and no evidence
rests on its assumed fill.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel

#: How fast the running means behind the volatility forecast forget, on daily and on finer bars.
_DECAYS = ((0.85, 0.97), (0.85, 0.97, 0.997))
#: The least forecast, as a share of the mean size of a move. It bounds a quiet bar's weight.
_QUIETEST = 0.3
#: The share of the history over which a position is allowed to remember past moves.
_MEMORY = 0.25
#: A position that varies by less than this is constant, and has no timing.
_ROUNDING = 1e-12
#: Moves that vary by less than this are one steady rate, and rounding.
_STEADY = 1e-12


@dataclass(frozen=True)
class Timing:
    """Sums, of shape (trials, blocks), of two kinds of timing return, both before costs.

    Attributes
    ----------
    score, score_squares : sums of `v = (x - weighted mean of x) * u` and of its square, where `u`
        is the market's demeaned move divided by its forecast volatility.
    score_floor : what `score_squares` would be if every `u` had its typical size.
    active, active_squares : sums of `(x - mean of x) * (r - mean of r)` and of its square.
    passive, held_squares : of shape (trials, 1), over the whole history: what the mean of `x` earns
        from the market, and the sum of squares of that return and the active one together.
    """

    score: Floats
    score_squares: Floats
    score_floor: Floats
    active: Floats
    active_squares: Floats
    passive: Floats
    held_squares: Floats

    @staticmethod
    def from_bars(
        score: Floats, floor: Floats, active: Floats, edges: Ints, passive: Floats
    ) -> Timing:
        """Sum per-bar values of shape (trials, bars); `floor` is a standard deviation."""
        series = (score, score * score, floor * floor, active, active * active)
        by_block = [np.add.reduceat(values, edges[:-1], axis=1) for values in series]
        held = active + passive
        totals = passive.sum(axis=1), np.einsum("ij,ij->i", held, held)
        return Timing(*by_block, *(total[:, None] for total in totals))

    @staticmethod
    def of_mix(mix: Floats, edges: Ints) -> Timing:
        """Sum what `TimingBasis.add_bars` gathered; the markets' floors add up in squares."""
        score, floor_squares, active, passive = mix
        return Timing.from_bars(score, np.sqrt(floor_squares), active, edges, passive)


class TimingBasis:
    """The per-bar series of one market that timing returns are made from."""

    def __init__(self, moves: Floats, bars_per_year: float) -> None:
        """`moves` holds the market's return over each scored bar, in excess of cash."""
        self.moves, self._total_move = moves, float(moves.sum())
        self.surprise = moves - moves.mean()
        if self.surprise.std() < _STEADY:
            self.surprise[:] = 0.0
        self.weight = 1 / _expected_size(self.surprise, _DECAYS[bars_per_year > 1000])
        shock = self.weight * (self.surprise - np.average(self.surprise, weights=self.weight))
        self.shock = shock + _hindsight(shock)
        self.typical_shock = float(np.sqrt(np.mean(self.shock**2)))

    def series(self) -> list[Floats]:
        """The series that the engine sums under each position, for `from_sums`."""
        ones = np.ones(len(self.shock))
        return [ones, self.shock**2, self.surprise**2, self.weight, self.shock, self.surprise]

    def from_sums(self, market: Floats, linear: Floats, squared: Floats) -> Timing:
        """Expand the timing returns from block sums of each of `series`.

        `market` (series, blocks) holds their plain sums. `linear` and `squared` (series, trials,
        blocks) hold their sums times the position and times its square.
        """
        ones, shock2, surprise2, weight, shock, surprise = range(6)

        def mean(by: int) -> Floats:
            return linear[by].sum(axis=1, keepdims=True) / market[by].sum()

        def spread(of: int, centre: Floats) -> Floats:
            return np.maximum(squared[of] - centre * (2 * linear[of] - centre * market[of]), 0.0)

        weighted, plain = mean(weight), mean(ones)
        tilts = spread(ones, weighted)
        varies = tilts.sum(axis=1, keepdims=True) > _ROUNDING * squared[ones].sum(axis=1)[:, None]
        return Timing(
            score=linear[shock] - weighted * market[shock],
            score_squares=spread(shock2, weighted),
            score_floor=self.typical_shock**2 * varies * tilts,
            active=linear[surprise] - plain * market[surprise],
            active_squares=spread(surprise2, plain),
            passive=plain * self._total_move,
            held_squares=squared[surprise2].sum(axis=1, keepdims=True),
        )

    def add_bars(self, positions: Floats, mix: Floats, places: Ints, shares: Floats) -> None:
        """Add this market's part to a basket's timing returns, which `Timing.of_mix` then sums.

        `positions` has shape (trials, bars). Those bars lie at `places` in `mix`, which has shape
        (4, trials, the basket's bars), and in `shares`, which holds a market's weight on each.
        """
        weighted, plain = positions @ self.weight / self.weight.sum(), positions.mean(axis=1)
        series = self.shock, self.surprise, self.moves, self.typical_shock
        _add_bars(positions, weighted, plain, *series, mix, places, shares)


@kernel()
def _add_bars(
    positions: Floats,
    weighted: Floats,
    plain: Floats,
    shock: Floats,
    surprise: Floats,
    moves: Floats,
    typical_shock: float,
    mix: Floats,
    places: Ints,
    shares: Floats,
) -> None:
    for trial in range(len(positions)):
        for bar in range(len(places)):
            at, position = np.uint64(places[bar]), positions[trial, bar]
            share, tilt = shares[at], position - weighted[trial]
            tilt = share * tilt if abs(tilt) >= _ROUNDING else 0.0
            mix[0, trial, at] += tilt * shock[bar]
            mix[1, trial, at] += (tilt * typical_shock) ** 2
            mix[2, trial, at] += share * (position - plain[trial]) * surprise[bar]
            mix[3, trial, at] += share * plain[trial] * moves[bar]


def _expected_size(surprise: Floats, decays: tuple[float, ...]) -> Floats:
    """Each move's size as forecast from running means of earlier falls and earlier rises.

    Falls usually raise volatility more than rises do. A forecast that misses this gives too much
    weight to the very bars on which a dip rule trades.
    """
    typical = float(np.abs(surprise).mean())
    if not typical:
        return np.ones(len(surprise))
    forecast, count = np.empty(len(surprise)), 1 + 2 * len(decays)
    slopes = np.full(count, 1 / (1 + len(decays)))
    for rows in (count, count, 0):  # each fit is on errors relative to the forecast before it
        moments = np.zeros((rows, count + 1))
        _forecast(surprise, typical, np.array(decays), slopes, forecast, moments)
        if rows:
            upper = moments[:, :-1]
            slopes = _positive_fit(upper + np.triu(upper, 1).T, moments[:, -1])
    return typical * forecast


@kernel()
def _forecast(
    surprise: Floats, typical: float, decays: Floats, slopes: Floats, out: Floats, moments: Floats
) -> None:
    """Write each bar's forecast in units of `typical`, and sum the products for a better fit.

    The terms are 1, the running means of falls and of rises at each decay, and the move's size.
    Only the upper triangle of `moments` is filled.
    """
    terms = np.empty(len(slopes) + 1)
    for term in range(len(terms)):
        terms[term] = 0.5 if term else 1.0
    for bar in range(len(surprise)):
        move, forecast = surprise[bar] / typical, 0.0
        for term in range(len(slopes)):
            forecast += slopes[term] * terms[term]
        out[bar] = max(forecast, _QUIETEST)
        terms[-1] = abs(move)
        weight = 1 / out[bar] ** 2
        for row in range(len(moments)):
            scaled = weight * terms[row]
            for column in range(row, len(terms)):
                moments[row, column] += scaled * terms[column]
        for at in range(len(decays)):
            terms[2 * at + 1] += (1 - decays[at]) * (max(-move, 0.0) - terms[2 * at + 1])
            terms[2 * at + 2] += (1 - decays[at]) * (max(move, 0.0) - terms[2 * at + 2])


def _positive_fit(products: Floats, targets: Floats) -> Floats:
    """Solve normal equations, dropping the most negative slope until none is left."""
    kept = np.ones(len(targets))
    while True:
        slopes = kept * np.linalg.lstsq(products * np.outer(kept, kept), targets * kept)[0]
        if slopes.min() >= 0:
            return slopes
        kept[slopes.argmin()] = 0.0


def _hindsight(shock: Floats) -> Floats:
    """What to add to each shock to undo the bias from taking out the whole history's mean.

    That mean holds the moves that a position was formed from. Left in, it flatters rules that buy
    after falls and handicaps rules that follow trends, the more so the shorter the history.
    """
    reach = int(_MEMORY * len(shock))
    running = np.concatenate((np.zeros(reach + 1), shock[:-1].cumsum()))
    return (running[reach:] - running[: len(shock)]) / (len(shock) - reach)
