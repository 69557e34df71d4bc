"""The established statistics beside their fastest peers: `python -m benchmarks.established`."""

from functools import partial
from timeit import timeit

import numpy as np
import pandas as pd
import phacker.cscv
import phacker.stats
import quantstats
import vectorbt  # noqa: F401  (adds the .vbt accessor)
from arch import bootstrap as arch
from statsmodels.stats.multitest import multipletests
from threadpoolctl import threadpool_limits

from benchmarks.timing import Job, best_time, race, show
from qoverfit import stats

BARS = 2560
REPS = 1000


def slow_race(work: str, ours: Job, peer: str, theirs: Job) -> None:
    """For a peer that takes many seconds, and needs no warm-up: it runs once."""
    show(work, best_time(ours), peer, timeit(theirs, number=1))


def across_trials(wide: np.ndarray) -> None:
    race(
        "PBO, 2,560 × 1,000, 16 blocks",
        lambda: stats.pbo(wide, blocks=16),
        "phacker",
        lambda: phacker.cscv.cscv(wide, 16),
    )
    cash, options = np.zeros(BARS), {"reps": REPS, "seed": 0}
    for trials in (1000, 300):
        returns = np.ascontiguousarray(wide[:, :trials])
        peer = arch.SPA(cash, -returns, **options)
        slow_race(f"SPA, 2,560 × {trials:,}", partial(stats.spa, returns), "arch", peer.compute)
    few = np.ascontiguousarray(wide[:, :100])
    for work, ours, peer in (
        ("Reality Check", stats.reality_check, arch.SPA(cash, -few, studentize=False, **options)),
        ("Romano-Wolf", stats.romano_wolf, arch.StepM(cash, -few, **options)),
        (
            "Confidence set",
            stats.model_confidence_set,
            arch.MCS(-few, 0.05, method="max", **options),
        ),
    ):
        slow_race(f"{work}, 2,560 × 100", partial(ours, few), "arch", peer.compute)
    race(
        "Block length, 2,560 × 100",
        lambda: stats.block_length(few),
        "arch",
        lambda: arch.optimal_block_length(few),
    )
    frame = pd.DataFrame(wide, index=pd.date_range("2015-01-01", periods=BARS))
    race(
        "Deflated Sharpe, 2,560 × 1,000",
        lambda: stats.deflated_sharpe(frame),
        "vectorbt",
        lambda: frame.vbt.returns.deflated_sharpe_ratio(),
    )


def beside_raptorbt(wide: np.ndarray) -> None:
    import raptorbt  # after `timing`, which stops it from looking for a newer version
    import raptorbt.stats

    wide = np.ascontiguousarray(wide[:, :200])  # the most that it takes
    trials = {str(number): column.copy() for number, column in enumerate(wide.T)}
    race(
        "PBO, 2,560 × 200, 16 blocks",
        lambda: stats.pbo(wide, blocks=16),
        "raptorbt",
        lambda: raptorbt.stats.pbo_cscv(trials, splits=16),
    )
    race(
        "SPA, 2,560 × 200",
        lambda: stats.spa(wide),
        "raptorbt",
        lambda: raptorbt.stats.spa_test(trials, reps=REPS, seed=0),
    )
    race(
        "Bootstrap ranges, 2,560",
        lambda: stats.bootstrap_ranges(trials["0"], block=5),
        "raptorbt (mean only)",
        lambda: raptorbt._raptorbt.stationary_bootstrap(trials["0"], draws=REPS, block=5, seed=0),
    )


def one_series(series: pd.Series) -> None:
    values = series.to_numpy()
    race(
        "Sharpe standard error, 2,560",
        lambda: stats.sharpe_standard_error(values),
        "phacker",
        lambda: phacker.stats.sharpe_se(values),
    )
    race(
        "Probabilistic Sharpe, 2,560",
        lambda: stats.probabilistic_sharpe(series),
        "quantstats",
        lambda: quantstats.stats.probabilistic_sharpe_ratio(series),
    )
    race(
        "Bootstrap ranges, 2,560",
        lambda: stats.bootstrap_ranges(values, block=5),
        "arch (Sharpe only)",
        lambda: arch.StationaryBootstrap(5, values, seed=0).conf_int(
            lambda draw: draw.mean() / draw.std(ddof=1), REPS, method="percentile"
        ),
    )
    trades = series.iloc[:500]
    race(
        "Reordered drawdown, 500 trades",
        lambda: stats.reordered_drawdown(trades),
        "quantstats",
        lambda: quantstats.stats.montecarlo_drawdown(trades, sims=REPS, seed=0),
    )


def adjustments(p_values: np.ndarray) -> None:
    for ours, theirs in (("holm", "holm"), ("bhy", "fdr_by")):
        race(
            f"Adjusted p ({ours}), 1,000",
            partial(stats.adjusted_p, p_values, ours),
            "statsmodels",
            partial(multipletests, p_values, method=theirs),
            repeats=25,
        )


if __name__ == "__main__":
    random = np.random.default_rng(0)
    noise = random.normal(0, 0.01, (BARS, 1000))
    with threadpool_limits(1):
        across_trials(noise)
        beside_raptorbt(noise)
        one_series(pd.Series(noise[:, 0].copy(), pd.date_range("2015-01-01", periods=BARS)))
        adjustments(random.random(1000))
