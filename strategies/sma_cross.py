import numpy as np

import qoverfit as qo


@qo.strategy(
    fast=qo.windows([1, 2, 3, 4, 6, 8, 11, 15, 20, 25]),
    slow=qo.windows([30, 35, 40, 50, 60, 70, 85, 100, 120, 140, 170, 200]),
    where=lambda fast, slow: fast < slow,
)
def sma_cross(bars: qo.Bars, fast: int | str, slow: int | str) -> np.ndarray:
    """Be long while the fast moving average is above the slow one."""
    return bars.sma(fast) > bars.sma(slow)
