import numpy as np

import qoverfit as qo


@qo.strategy(
    lookback=qo.windows(
        [5, 10, 21, 42, 63, 126, 189, 252], intraday=["6h", "12h", "1d", "2d", "4d", "7d", "14d"]
    ),
    threshold=[0.0, 0.01, 0.02, 0.05],
)
def momentum(bars: qo.Bars, lookback: int | str, threshold: float = 0.0) -> np.ndarray:
    """Be long while the close is more than `threshold` above that of `lookback` ago."""
    return bars.change(lookback) > threshold
