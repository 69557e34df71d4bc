import numpy as np

import qoverfit as qo


@qo.strategy(
    at=qo.by_bar_size(daily=range(7), intraday=range(24)),
    hold=qo.by_bar_size(daily=[1, 2, 3], intraday=[1, 2, 4, 8, 12]),
)
def seasonal(bars: qo.Bars, at: int) -> np.ndarray:
    """A calendar rule: buy after the first bar of hour `at`, or on daily bars of weekday `at`."""
    if not bars.clock.intraday:
        return bars.weekday() == at
    now = bars.hour() == at
    return now & ~np.append(False, now[:-1])
