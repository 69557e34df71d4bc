import numpy as np

import qoverfit as qo


@qo.strategy(
    entry=qo.windows([10, 15, 20, 30, 40, 55, 80, 120]),
    exit=qo.windows([5, 10, 15, 20, 30, 40]),
    where=lambda entry, exit: exit <= entry,
)
def breakout(bars: qo.Bars, entry: int | str, exit: int | str) -> np.ndarray:
    """Buy a close above the last `entry` bars' high; sell one below the last `exit` bars' low."""
    # Each close is set against the channel of the bar before it.
    above = np.append(False, bars.close[1:] > bars.highest(entry)[:-1])
    below = np.append(False, bars.close[1:] < bars.lowest(exit)[:-1])
    return qo.between(above, below)
