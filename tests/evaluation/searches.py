"""Made-up searches whose every bar is known, and a slow literal choice among their trials."""

import numpy as np

from qoverfit.blocks.chunks import KeptChunks
from qoverfit.blocks.table import BlockTable
from qoverfit.validation.plan import block_edges, make_plan
from qoverfit.validation.procedures import Replay
from qoverfit.validation.selection import select

PER_YEAR = 252
SWITCH_COST = 0.001


def random_positions(trials, bars, seed):
    rng = np.random.default_rng(seed)
    spells = rng.choice([-1.0, 0.0, 1.0], (trials, bars // 4 + 1))
    return np.repeat(spells, 4, axis=1)[:, :bars], rng.normal(0.0003, 0.01, bars)


class Search:
    def __init__(self, positions, market, *, objective="sharpe", min_trades=0, cash=0.0, purge=0):
        self.positions, self.market, self.cash = positions, market, cash
        self.returns = np.where(positions == 0, cash, positions * market)
        bars = len(market)
        self.split = bars * 7 // 10
        self.edges = block_edges(bars, self.split)
        table = BlockTable.from_returns(positions * market, self.edges, PER_YEAR, path=True)
        if cash:
            paid = BlockTable.from_returns(self.returns, self.edges, PER_YEAR, cash=cash)
            table = BlockTable(**vars(paid) | {"exposure": table.exposure, "trades": table.trades})
        self.chunks = KeptChunks(table)
        self.plan = make_plan(self.edges, self.split, purge=purge)
        self.selection = select(self.chunks, self.plan, objective, min_trades)
        self.replay = Replay(
            self.returns.__getitem__, self.joined, positions.__getitem__, market, cash
        )

    def joined(self, legs):
        parts, before = [], legs[0][2]
        for first, end, trial in legs:
            own = np.full(end, self.cash) if trial is None else self.returns[trial]
            parts.append(own[first:end].copy())
            parts[-1][0] -= SWITCH_COST * (trial != before)
            before = trial
        return np.concatenate(parts)

    def bars_of(self, blocks):
        return np.repeat(blocks, np.diff(self.edges))


def sharpe(returns):
    spread = np.std(returns, ddof=1)
    return np.mean(returns) / spread * PER_YEAR**0.5 if spread > 1e-15 else np.nan


def sharpe_error(returns):
    ratio, gaps = sharpe(returns) / PER_YEAR**0.5, returns - np.mean(returns)
    skew, kurtosis = (np.mean(gaps**k) / np.mean(gaps**2) ** (k / 2) for k in (3, 4))
    variance = (1 - skew * ratio + (kurtosis - 1) / 4 * ratio**2) / (len(returns) - 1)
    return (variance * PER_YEAR) ** 0.5


def deepest_fall(returns):
    equity = np.cumprod(np.concatenate(([1.0], 1 + returns)))
    return np.max(1 - equity / np.maximum.accumulate(equity))


MERITS = {
    "sharpe": sharpe,
    "total_return": lambda returns: np.prod(1 + returns),
    "sortino": lambda returns: returns.mean() / np.mean(np.minimum(returns, 0) ** 2) ** 0.5,
    "max_drawdown": lambda returns: -deepest_fall(returns),
}
