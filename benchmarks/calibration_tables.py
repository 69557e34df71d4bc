"""The calibration's results as Markdown tables."""

import numpy as np
import pandas as pd

from benchmarks.calibration_cases import DECAYED, FURTHER_EDGES, FURTHER_NULLS, LIVE, NULLS
from qoverfit.validation.verdict.decision import LEVEL

TESTS = ("DSR", "PBO", "Holdout", "Romano-Wolf")
FORECASTS = ("qoverfit", "In-sample", "Half of it", "Harvey-Liu", "70/30 holdout", "Walk-forward")
#: The mix of markets over which a forecast is scored as a whole.
MIX = {"No edge": (NULLS, 0.5), "Live edge": (LIVE, 0.375), "Decayed": (DECAYED, 0.125)}


def tables(results):
    """Every table for which `results`, a frame for each case, holds something."""
    for title, cases, row in (
        ("No edge: % of markets passed", NULLS, _rates),
        ("Real edges: % of markets passed", [*LIVE, *DECAYED], _rates),
        ("Further markets with no edge", FURTHER_NULLS, _rates),
        ("Forecasts", [*LIVE, *DECAYED], _forecast),
        ("Further edges", FURTHER_EDGES, lambda rows: _rates(rows) | _forecast(rows)),
    ):
        table = {case.name: row(results[case]) for case in cases if case in results}
        if table and cases in (NULLS, FURTHER_NULLS):
            table["Mean"] = row(pd.concat([results[case] for case in cases if case in results]))
        if table:
            yield _markdown(title, "Market, search", table)
    if all(case in results for cases, _ in MIX.values() for case in cases):
        yield _markdown("Forecast error (RMSE)", "Method", _errors(results))


def _rates(rows):
    shares = {"p ≤ 0.05": rows["p"] <= LEVEL, "`edge`": rows["label"] == "edge"}
    shares |= {test: rows[test] for test in TESTS if test in rows}
    return {name: f"{100 * passed.mean():.1f}" for name, passed in shares.items()}


def _covered(rows):
    return rows["truth"].between(rows["low"], rows["high"]).mean()


def _square_error(rows, method):
    """A forecast that is undefined counts as 0."""
    return ((rows[method].fillna(0.0) - rows["truth"]) ** 2).mean()


def _forecast(rows):
    return {
        "`decayed`": f"{100 * (rows['label'] == 'decayed').mean():.1f}",
        "True Sharpe": f"{rows['truth'].mean():.2f}",
        "Forecast": f"{rows[FORECASTS[0]].mean():.2f}",
        "RMSE": f"{_square_error(rows, FORECASTS[0]) ** 0.5:.2f}",
        "Best other": f"{min(_square_error(rows, other) for other in FORECASTS[1:]) ** 0.5:.2f}",
        "Covered": f"{100 * _covered(rows):.0f}",
    }


def _errors(results):
    groups = [pd.concat([results[c] for c in cases if c.future]) for cases, _ in MIX.values()]

    def row(values, spell):
        overall = np.dot(values, [weight for _, weight in MIX.values()])
        return dict(zip([*MIX, "All"], map(spell, [*values, overall]), strict=True))

    table = {
        method: row([_square_error(rows, method) for rows in groups], lambda x: f"{x**0.5:.3f}")
        for method in FORECASTS
    }
    return table | {
        "% inside the 90% range": row([*map(_covered, groups)], lambda x: f"{100 * x:.1f}")
    }


def _markdown(title, corner, table):
    columns = list(next(iter(table.values())))
    lines = [[corner, *columns], ["---", *["--:"] * len(columns)]]
    lines += [[name, *row.values()] for name, row in table.items()]
    return "\n".join([f"## {title}", "", *(f"| {' | '.join(line)} |" for line in lines)])
