import numpy as np

import qoverfit as qo


@qo.strategy(window=qo.windows([10, 15, 20, 30, 40, 60, 90]), width=[1.0, 1.5, 2.0, 2.5, 3.0])
def bollinger(bars: qo.Bars, window: int | str, width: float) -> np.ndarray:
    """Buy a close `width` deviations below its moving average, and sell back at the average."""
    distance = bars.zscore(window)
    return qo.between(distance < -width, distance >= 0)
