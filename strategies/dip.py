import numpy as np

import qoverfit as qo


@qo.strategy(
    drop=qo.by_bar_size(
        daily=[0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08],
        intraday=[0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.10],
    ),
    lookback=qo.windows([1, 2, 3, 5, 10], intraday=["6h", "12h", "24h", "48h", "72h"]),
    hold=qo.windows([1, 2, 3, 5, 8, 13], intraday=["6h", "12h", "24h", "48h", "72h", "96h"]),
)
def dip(bars: qo.Bars, drop: float, lookback: int | str) -> np.ndarray:
    """Buy when the close has fallen by more than `drop` since `lookback` ago."""
    return bars.change(lookback) < -drop
