"""How often `qo.analyze` is right on markets whose edge is known, beside the usual statistics.

python -m benchmarks.calibration [--markets 500] [--first-seed 7000000] [--keep FOLDER] [WORD ...]
"""

import argparse
import math
import sys
import time
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from benchmarks.calibration_cases import CASES, DECAYED, LIVE, NULLS, Case
from benchmarks.calibration_tables import FORECASTS, tables
from qoverfit.validation.verdict.decision import LEVEL

#: The truth is measured over this many histories of this many bars. Without an edge it is only
#: the costs, which take fewer.
TRUTH_HISTORIES, COST_HISTORIES, TRUTH_BARS = 60, 4, 50_000


def timing_sums(study, trials, blocks=slice(None)):
    """Each trial's timing gain, its costs, the gain's squares, and the years, over `blocks`."""
    table = study.source.chunks.rows(np.asarray(trials))
    years = np.broadcast_to(table.bars / table.bars_per_year, table.costs.shape)
    parts = (table.timing.active, table.costs, table.timing.active_squares, years)
    return np.array([part[:, blocks].sum(axis=1) for part in parts])


def timing_sharpe(gain, costs, squares, years):
    return (gain - costs) / np.sqrt(np.maximum(squares * years, 1e-300))


@cache
def true_sharpes(market, search):
    """Every trial's Sharpe ratio in the long run, after costs and without the market's drift."""
    worthless = market.startswith("null")
    seeds = range(COST_HISTORIES if worthless else TRUTH_HISTORIES)
    studies = map(Case(market, search, TRUTH_BARS).study, seeds)
    gain, *rest = sum(timing_sums(study, np.arange(len(study.table))) for study in studies)
    return timing_sharpe(gain * (not worthless), *rest)


def usual_tests(study):
    held = study.split.out_of_sample
    return {
        "DSR": study.deflated_sharpe.probability > 1 - LEVEL,
        "PBO": study.pbo.probability < 0.2,
        "Holdout": held.sharpe > ndtri(1 - LEVEL) * held.standard_error,
        "Romano-Wolf": study.snooping.romano_wolf.p_value <= LEVEL,
    }


def usual_forecasts(study):
    """They get the timing returns too, and a floor at 0, both of which help them."""

    def unseen(procedure):
        sums = np.zeros(4)
        picks, tests = study.selection.picks[procedure], study.plan.splits[procedure].test
        for pick, blocks in zip(picks, tests, strict=True):
            if pick.trial is not None:
                sums += timing_sums(study, [pick.trial], blocks)[:, 0]
        return max(timing_sharpe(*sums), 0.0)

    sharpe, root = study.evidence.winner.timing_sharpe, math.sqrt(study.evidence.years)
    adjusted = min(len(study.chunks) * ndtr(-sharpe * root), 0.5)
    haircut = -ndtri(adjusted) / root
    figures = sharpe, sharpe / 2, haircut, unseen("holdout"), unseen("anchored")
    return dict(zip(FORECASTS[1:], figures, strict=True))


def outcome(case, seed):
    study = case.study(seed)
    verdict = study.verdict
    row = {"label": verdict.label, "p": verdict.p_value}
    if case in (*NULLS, *LIVE, *DECAYED):
        row |= usual_tests(study)
    if case.future:
        row |= dict(zip(("low", "high"), verdict.expected_range, strict=True))
        row[FORECASTS[0]] = verdict.expected_sharpe
        row["truth"] = true_sharpes(case.future, case.search)[study.winner]
        row |= usual_forecasts(study)
    return row


def measure(case, markets, first_seed, keep):
    """A row for each market. Each case has its own seeds, whichever others are run."""
    first = first_seed + zlib.crc32(case.name.encode()) * 10_000
    kept = keep and keep / f"{first}-{markets}.csv"
    if kept and kept.exists():
        return pd.read_csv(kept)
    began = time.process_time()
    rows = pd.DataFrame([outcome(case, seed) for seed in range(first, first + markets)])
    print(f"{case.name}: {time.process_time() - began:.0f} s", file=sys.stderr, flush=True)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        rows.to_csv(kept, index=False)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only cases with one in the name")
    parser.add_argument("--markets", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=7_000_000)
    parser.add_argument("--keep", type=Path, help="save each case's rows here, and reuse any found")
    given = parser.parse_args()
    chosen = [case for case in CASES if any(word in case.name for word in given.words or [""])]
    results = {case: measure(case, given.markets, given.first_seed, given.keep) for case in chosen}
    print(*tables(results), sep="\n\n")


if __name__ == "__main__":
    main()
