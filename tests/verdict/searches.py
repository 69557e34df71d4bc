"""Searches made from plain positions and moves, so that a test can plant exactly what it wants."""

from dataclasses import replace

import numpy as np

from qoverfit.blocks import BlockTable, KeptChunks, Timing, TimingBasis, block_sums, even_edges
from qoverfit.validation.verdict import decide, weigh

YEAR = 256
BARS = 10 * YEAR
VOLATILITY = 0.01


def per_bar(basis, positions):
    """The timing returns of a basket of one market."""
    mix, bars = np.zeros((4, *positions.shape)), positions.shape[1]
    basis.add_bars(positions.astype(float), mix, np.arange(bars), np.ones(bars))
    return mix


def table_of(positions, moves, cost=0.0, blocks=128):
    """`cost` is paid on each unit by which a position changes."""
    basis, edges = TimingBasis(moves, YEAR), even_edges(len(moves), blocks)
    turnover = np.abs(np.diff(positions, prepend=0.0))
    returns = positions * moves - cost * turnover
    return replace(
        BlockTable.from_returns(returns, edges, YEAR),
        trades=block_sums((turnover > 0) & (positions != 0), edges),
        costs=block_sums(cost * turnover, edges),
        timing=Timing.of_mix(per_bar(basis, positions), edges),
    )


def evidence_of(table, winner=None, seed=0):
    if winner is None:
        winner = int((table.returns.sum(axis=1) / np.sqrt(table.squares.sum(axis=1))).argmax())
    return weigh(KeptChunks(table), winner, seed=seed)


def verdict_of(positions, moves, cost=0.0, winner=None, **options):
    return decide(evidence_of(table_of(positions, moves, cost), winner), **options)


def coins(trials=1, bars=BARS, seed=0, hold=4):
    """Unrelated long-or-flat trials, each of which tosses a coin every `hold` bars."""
    tosses = np.random.default_rng([seed, 1]).integers(0, 2, (trials, bars // hold))
    return tosses.repeat(hold, axis=1).astype(float)


def cousins(trials, bars=BARS, seed=0, own=0.2):
    """Trials that follow the first, but for an `own` share of their tosses."""
    positions = coins(trials, bars, seed)
    strays = np.random.default_rng([seed, 2]).random((trials, bars // 4)) < own
    return np.where(strays.repeat(4, axis=1), positions, positions[0])


def noise(bars=BARS, seed=0):
    return VOLATILITY * np.random.default_rng([seed, 3]).standard_normal(bars)


def planted(position, sharpe, seed=0):
    """Moves on which `position` has this true timing Sharpe ratio, which may vary by bar."""
    tilt = (position - position.mean()) / position.std()
    return noise(len(position), seed) + VOLATILITY * sharpe / np.sqrt(YEAR) * tilt


def exactly(position, sharpe, seed=0):
    """As `planted`, but with no luck: each 128 bars give `position` just that Sharpe ratio."""
    luck, tilt = noise(len(position), seed), position - position.mean()
    for part, along in zip(luck.reshape(-1, 128), tilt.reshape(-1, 128), strict=True):
        part -= part.mean()
        along = along - along.mean()
        part -= along * (part @ along) / (along @ along)
    return planted(position, sharpe, seed) - noise(len(position), seed) + luck
