import numpy as np

import qoverfit as qo


@qo.strategy(
    window=qo.windows([2, 3, 5, 7, 10, 14, 21]),
    oversold=[10, 15, 20, 25, 30, 35],
    recovered=[50, 60, 70],
    where=lambda oversold, recovered: oversold < recovered,
)
def rsi(bars: qo.Bars, window: int | str, oversold: float, recovered: float = 50) -> np.ndarray:
    """Buy when the RSI falls below `oversold`, and sell when it rises above `recovered`."""
    strength = bars.rsi(window)
    return qo.between(strength < oversold, strength > recovered)
