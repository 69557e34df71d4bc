"""ADF, KPSS and the seasonality test beside their peers, and alone on 5 million bars."""

import warnings
from functools import partial

import numpy as np
import statsmodels.api as sm
from statsmodels.tsa import stattools

from benchmarks.timing import best_time, race
from qoverfit.validation.seasonality import equal_means
from qoverfit.validation.stationarity import adf, kpss, stationarity


def their_wald(returns, hours, lags):
    fit = sm.OLS(returns, np.eye(24)[hours]).fit(cov_type="HAC", cov_kwds={"maxlags": lags})
    return fit.wald_test(np.diff(np.eye(24)).T, scalar=True)


def main():
    from raptorbt._raptorbt import stats_stationarity  # after `timing`, which keeps it offline

    warnings.simplefilter("ignore")  # statsmodels warns of every p-value outside its table
    for bars in (2_500, 10_000, 5_000_000):
        returns, hours = np.random.default_rng(0).normal(0, 0.01, bars), np.arange(bars) % 24
        by_hour = partial(equal_means, returns, hours)
        jobs = {
            "ADF, automatic lags": (partial(adf, returns), partial(stattools.adfuller, returns)),
            "KPSS, automatic lags": (partial(kpss, returns), partial(stattools.kpss, returns)),
            "Seasonality by hour": (by_hour, partial(their_wald, returns, hours, by_hour().lags)),
        }
        for name, (ours, theirs) in jobs.items():
            work = f"{name}, {bars:,} bars"
            if bars < 1_000_000:
                race(work, ours, "statsmodels", theirs)
            else:  # statsmodels' ADF alone would need over 7 GB
                print(f"{work:<44} {best_time(ours, 1) * 1e3:9.1f} ms")
        if bars < 1_000_000:
            both = partial(stationarity, returns), partial(stats_stationarity, returns, 0.05)
            race(f"ADF and KPSS, {bars:,} bars", both[0], "raptorbt", both[1])


if __name__ == "__main__":
    main()
