"""How often a persistent researcher is fooled with a ledger and without, and what that costs.

python -m benchmarks.ledger_calibration [--markets 300] [--first-seed 800000] [CASE ...]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import qoverfit as qo
from qoverfit.market.simulated import DIP, MARKETS, SMA

BARS = 2760
IDEAS = 20
BUNDLED = ("dip", "sma_cross", "rsi", "momentum", "bollinger", "breakout")
NULLS = ("null_garch", "null_drift")


@qo.strategy(idea=[0], span=[3, 10, 30], level=[0.0, 0.5], warmup=200)
def rumour(bars, idea, span, level):
    """Long while a made-up indicator is high. Each `idea` is unrelated to the rest."""
    noise = np.random.default_rng(idea).standard_normal(len(bars.close))
    return np.convolve(noise, np.ones(span))[: len(noise)] > level * np.sqrt(span)


@qo.strategy(idea=[0], fast=[2, 6], slow=[40, 60, 100])
def distracted(bars, idea, fast, slow):
    """The crossover, but flat in a random third of the weeks: any two `idea`s are equally good."""
    weeks = np.random.default_rng(idea).random(len(bars.close)) > 1 / 3
    return (bars.sma(fast) > bars.sma(slow)) & weeks.repeat(5)[: len(weeks)]


def passes(study):
    alone = study.judge(study.evidence)
    return {
        "edge, no ledger": alone.label == "edge",
        "edge, ledger": study.verdict.label == "edge",
        "p <= 0.05, no ledger": alone.p_value <= 0.05,
        "p <= 0.05, ledger": study.verdict.p_value <= 0.05,
    }


def ever(studies):
    """One who stops at the first pass is fooled if any try passes."""
    return pd.DataFrame(map(passes, studies)).any().to_dict()


def null(seed):
    return MARKETS[NULLS[seed % len(NULLS)]](seed, BARS)


def ideas(prices, seed, count, ledger):
    for idea in range(seed * IDEAS, seed * IDEAS + count):
        yield qo.analyze(prices, rumour, {"idea": [idea]}, ledger=ledger, workers=1)


def unrelated(seed, ledger):
    """Null market: 20 unrelated ideas."""
    return ever(ideas(null(seed), seed, IDEAS, ledger))


def bundled(seed, ledger):
    """Null market: six bundled rules, each with its default grid."""
    prices = null(seed)
    return ever(qo.analyze(prices, rule, ledger=ledger, workers=1) for rule in BUNDLED)


def zoom(seed, ledger):
    """Null market: the dip grid, then its winner alone."""
    prices = null(seed)
    search = qo.analyze(prices, "dip", DIP, ledger=ledger, workers=1)
    winner = {name: [value] for name, value in search.best.items()}
    return ever([search, qo.analyze(prices, "dip", winner, ledger=ledger, workers=1)])


def tinker(seed, ledger):
    """Null market: 10 single trials, each a random change to the best so far."""
    prices, rng, studies = null(seed), np.random.default_rng(seed), []
    best, score = {"drop": 0.02, "lookback": 4, "hold": 4}, -np.inf
    for _ in range(10):
        name = str(rng.choice(list(best)))
        value = best[name] * rng.choice([0.5, 0.7, 1.4, 2.0])
        trial = best | {name: value if name == "drop" else max(1, round(value))}
        grid = {name: [value] for name, value in trial.items()}
        studies.append(qo.analyze(prices, "dip", grid, ledger=ledger, workers=1))
        if (found := -studies[-1].evidence.p_value) > score:
            best, score = trial, found
    return ever(studies)


def looks(seed, ledger):
    """Null market: half is sealed, and opened for three unrelated ideas."""
    prices = null(seed)
    holdout = qo.Holdout(prices, ledger)
    holdout.seal(0.5)
    runs = [study.history.run for study in ideas(prices, seed, 3, ledger)]
    outcomes = [holdout.open(run, strategy=rumour) for run in runs]
    return {
        "confirmed": any(outcome.confirmed for outcome in outcomes),
        "first within forecast": outcomes[0].standing == "within",
    }


def _third(market, rule, grid, seed, ledger):
    prices = MARKETS[market](seed, BARS)
    list(ideas(prices, seed, 2, ledger))
    return passes(qo.analyze(prices, rule, grid, ledger=ledger, workers=1))


def dip_third(seed, ledger):
    """A dip edge of Sharpe 1, tried third."""
    return _third("dip_medium", "dip", DIP, seed, ledger)


def trend_third(seed, ledger):
    """A trend edge of Sharpe 1, tried third."""
    return _third("trend_medium", "sma_cross", SMA, seed, ledger)


def weak_third(seed, ledger):
    """A trend edge of Sharpe 0.5, tried third."""
    return _third("trend_weak", "sma_cross", SMA, seed, ledger)


def _different(market, rules, seed):
    versions = [(rule, {"idea": [2 * seed + at]}) for at, rule in enumerate(rules)]
    comparison = qo.compare(MARKETS[market](seed, BARS), versions, workers=1)
    return {"called different": len(comparison.tied) == 1}


def equally_bad(seed, _):
    """Two worthless versions."""
    return _different("null_drift", [rumour, rumour], seed)


def equally_good(seed, _):
    """Two versions with the same edge."""
    return _different("trend_strong", [distracted, distracted], seed)


def unequal(seed, _):
    """A version with an edge, and a worthless one."""
    return _different("trend_strong", [distracted, rumour], seed)


CASES = (
    *(unrelated, bundled, zoom, tinker, looks, dip_third, trend_third, weak_third),
    *(equally_bad, equally_good, unequal),
)


def measure(case, seeds):
    """The share of markets for each of a case's outcomes. Each market has its own ledger."""
    with tempfile.TemporaryDirectory() as folder:
        rows = [case(seed, qo.Ledger(Path(folder, f"{seed}.sqlite"))) for seed in seeds]
    return pd.DataFrame(rows).mean()


def main():
    by_name = {case.__name__: case for case in CASES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(by_name))
    parser.add_argument("--markets", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=800_000)
    given = parser.parse_args()
    for case in [by_name[name] for name in given.cases] or CASES:
        first = given.first_seed + CASES.index(case) * 10_000
        shares = measure(case, range(first, first + given.markets))
        print(f"{case.__doc__} ({given.markets} markets)")
        for outcome, share in shares.items():
            error = np.sqrt(share * (1 - share) / given.markets)
            print(f"  {outcome:22}{share:7.1%} ± {error:.1%}", flush=True)


if __name__ == "__main__":
    main()
