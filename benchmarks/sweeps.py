"""Sweeps beside hand-written Numba loops: 50,000 bars × 1,000 trials, one thread."""

import itertools
from functools import partial

import numpy as np

import qoverfit as qo
from benchmarks import loops
from benchmarks.timing import race
from qoverfit.market.simulated import MARKETS

COST = 5e-4


@qo.strategy(**loops.DIP)
def own_dip(bars: qo.Bars, drop: float, lookback: int) -> np.ndarray:
    return bars.change(lookback) < -drop


def main() -> None:
    prices = MARKETS["null_hourly"](2027, 50_000)
    open_, high, low, close = (prices[name].to_numpy().copy() for name in prices.columns)
    cases = [
        ("dip", "dip", loops.DIP, partial(loops.dip, open_, close)),
        (
            "dip as a user's rule, guard included",
            own_dip,
            loops.DIP,
            partial(loops.dip, open_, close),
        ),
        ("sma_cross", "sma_cross", loops.CROSS, partial(loops.sma_cross, open_, close)),
        (
            "dip with stops",
            "dip",
            loops.STOPS,
            partial(loops.dip_with_stops, open_, high, low, close),
        ),
        (
            "sma_cross, long and short",
            "sma_cross",
            loops.CROSS | {"side": ["both"]},
            partial(loops.long_short_cross, open_, close),
        ),
    ]
    for work, rule, grid, loop in cases:
        numbers = (values for name, values in grid.items() if name != "side")
        by_hand = partial(loop, np.array(list(itertools.product(*numbers)), float), COST)
        sweep = partial(qo.sweep, prices, rule, grid, workers=1)
        # The loops also score the warm-up, so the two agree closely but not exactly.
        agreement = np.corrcoef(sweep().table["sharpe"], by_hand())[0, 1]
        if not agreement > 0.98:
            raise SystemExit(f"{work}: the loop trades another rule (correlation {agreement:.3f})")
        race(work, lambda sweep=sweep: sweep().table, "plain Numba loop", by_hand, repeats=15)


if __name__ == "__main__":
    main()
