"""A mix of the trials that win on resampled history, which overfits less than one winner."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks import scores
from qoverfit.blocks.chunks import Chunks
from qoverfit.blocks.table import BlockTable
from qoverfit.errors import InputError
from qoverfit.validation.procedures import Replay, Score, holdout
from qoverfit.validation.selection import Leaders, Selection, guarded_merit, trades_needed

_DRAWS = 200
#: Few enough to trade.
_MOST_MEMBERS = 20


@dataclass(frozen=True)
class Mix:
    """Shares of capital by trial id, largest first, and how such a mix did out of sample.

    Attributes
    ----------
    weights : from all the data; the mix to trade.
    tested_weights : from the in-sample data alone.
    mix, single : the out-of-sample scores of `tested_weights` and of the in-sample winner.
    """

    weights: dict[int, float]
    tested_weights: dict[int, float]
    mix: Score
    single: Score


def bagged_mix(
    chunks: Chunks,
    selection: Selection,
    replay: Replay,
    objective: str,
    min_trades: int,
    *,
    seed: int = 0,
) -> Mix:
    """Weight the trials by how often each wins on a bootstrap sample of blocks (Breiman 1996).

    Each member trades its own share of the capital, so no cost of rebalancing is left out.
    """
    single = holdout(selection, replay)
    if single.trial is None:
        raise InputError(f"There is nothing to mix: {single.reason}.")
    plan, random = selection.plan, np.random.default_rng(seed)
    everything = np.ones_like(plan.in_sample)
    counts = np.concatenate([_resample(part, random) for part in (plan.in_sample, everything)])
    # A drawdown runs through each block once, however often it was drawn.
    windows = counts > 0 if objective in scores.PATH_SCORES else counts
    needed = trades_needed(chunks.bars, windows, min_trades)

    def summarise(table: BlockTable) -> Leaders:
        return Leaders.among(table.ids, *guarded_merit(table, objective, windows, needed))

    winners = Leaders.merge(chunks.map(summarise), len(windows)).trial
    tested, weights = map(_shares, np.split(winners, 2))
    if not (tested and weights):
        raise InputError("There is nothing to mix: no trial traded enough on resampled history.")
    trades = scores.total(chunks.rows(np.array(list(tested))).trades, ~plan.in_sample).sum()
    returns = _held_together(tested, replay, plan.split)
    mix = Score.of(returns, float(trades), replay.cash, chunks.bars_per_year)
    return Mix(weights, tested, mix, single.out_of_sample)


def _resample(blocks: Bools, random: np.random.Generator) -> Bools:
    """How often each of `blocks` is drawn, of shape (draws, blocks); scores sum it like a mask."""
    return random.multinomial(blocks.sum(), blocks / blocks.sum(), size=_DRAWS)  # type: ignore[return-value]


def _shares(winners: Ints) -> dict[int, float]:
    trials, wins = np.unique(winners[winners >= 0], return_counts=True)
    most = np.argsort(-wins, kind="stable")[:_MOST_MEMBERS]
    return {int(trials[rank]): float(wins[rank] / wins[most].sum()) for rank in most}


def _held_together(weights: dict[int, float], replay: Replay, first: int) -> Floats:
    """The returns from bar `first` on of an account shared out by `weights` at that bar."""
    equity = gain = np.zeros(1)
    for trial, weight in weights.items():
        returns = replay.returns(trial)[first:]
        before = np.concatenate(([weight], np.maximum(1 + returns[:-1], 0.0))).cumprod()
        equity, gain = equity + before, gain + before * (returns - replay.cash)
    return replay.cash + np.divide(gain, equity, out=np.zeros_like(gain), where=equity > 0)
