"""The winner through time: rolling Sharpe, drawdown, the calendar, decay and seasons."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qoverfit.errors import InputError
from qoverfit.performance import rolling_window
from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import TOO_FEW, need, skipped
from qoverfit.report.model import Block, Chart, KeyFigure, KeyFigures, Section, Skipped, Table, Text
from qoverfit.validation.verdict.decision import LEVEL

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_MOST_YEARS = 30
_DECAY_MATTERS = ("edge", "weak", "decayed")


def through_time(study: Study) -> Section:
    metrics, rolling = need(study, "metrics"), need(study, "rolling")
    per_year = metrics.bars_per_year
    window = spell.years(rolling_window(metrics.bars, per_year) / per_year)
    whole = rolling.iloc[rolling["total_return"].notna().argmax() :]
    gains = whole["total_return"]
    figures = [
        KeyFigure(
            f"{name} {window}",
            spell.percent(gains.at[end], signed=True),
            f"to {naming.bar(study, study.source.index.searchsorted(end))}",
        )
        for name, end in (
            ("Best", gains.idxmax()),
            ("Worst", gains.idxmin()),
            ("Latest", gains.index[-1]),
        )
    ]
    blocks: list[Block] = [KeyFigures(figures)]
    if whole["sharpe"].notna().any():
        caption = (
            f"Each point looks back {window}. Where the band holds zero, that stretch alone could "
            "be luck." + " Gaps are stretches with no trade." * bool(whole["sharpe"].isna().any())
        )
        blocks.append(Chart(lambda: charts.rolling_sharpe(study), caption))
    caption = (
        "The loss from the last high. A winner's future falls tend to be deeper than its past."
    )
    blocks.append(Chart(lambda: charts.drawdown(study), caption))
    fall = spell.percent(metrics.max_drawdown)
    finding = f"The winner's deepest fall was {fall}"
    if study.monthly is None or study.yearly is None:
        blocks.append(skipped(study, "monthly", "The table of monthly returns"))
    else:
        periods, unit = (
            (study.yearly, "years") if len(study.yearly) > 4 else (study.monthly, "months")
        )
        if len(periods) > 1:
            gained = spell.share((periods["total_return"] > 0).sum(), len(periods))
            finding = f"The winner made money in {gained} {unit}, and its deepest fall was {fall}"
            blocks.append(_calendar(study.monthly, study.yearly))
    return Section("Through time", finding, blocks)


def _calendar(monthly: pd.DataFrame, yearly: pd.DataFrame) -> Table:
    years = yearly.tail(_MOST_YEARS)
    gains = monthly["total_return"]
    cells = pd.Series(gains.to_numpy(), [gains.index.year, gains.index.month]).unstack()
    cells = cells.reindex(index=years.index.year, columns=range(1, 13))
    sizes = gains.abs()[gains != 0]
    full = sizes.quantile(0.95) if len(sizes) else 1.0  # one wild month must not bleach the rest
    shades = np.nan_to_num(np.clip(cells.to_numpy() / full, -1, 1) * 100).astype(int)

    def cell(gain: float) -> str:
        if np.isnan(gain):
            return ""
        return spell.number(100 * gain, 1 if 0 < abs(gain) < 1 else 0)

    rows = [
        [str(year), *map(cell, months), cell(whole.total_return), spell.number(whole.sharpe, 1)]
        for (year, months), whole in zip(cells.iterrows(), years.itertuples(), strict=True)
    ]
    latest = f" The latest {_MOST_YEARS} years are shown." * (len(yearly) > _MOST_YEARS)
    return Table(
        ["", *spell.MONTHS, "Year", "Sharpe"],
        rows,
        "Monthly returns (%)",
        f"Blue gains and red loses. The first and last year may be partial.{latest}",
        shades=np.pad(shades, ((0, 0), (1, 2))).tolist(),
    )


def decay(study: Study) -> Section:
    result = study.verdict.decay
    if result.block is None:
        raise InputError(TOO_FEW)
    when = naming.bar(study, study.source.edges[result.block])
    chance = spell.percent(min(max(result.probability, 0.01), 0.99), 0)
    if study.verdict.label not in _DECAY_MATTERS:
        finding = "With no edge shown, the test of decay says little"
    elif result.flagged:
        finding = f"The edge seems to have ended, most likely around {when}"
    elif result.probability >= 0.2:
        finding = f"The edge may be fading: there is a {chance} chance that it has ended"
    else:
        finding = "There is little sign that the edge has ended"
    drift = "without the market's drift" if study.verdict.drift_separated else "after costs"
    figures = [
        KeyFigure("Chance that it has ended", chance, "supposing there was an edge"),
        KeyFigure("Likeliest date, if so", when, "from all the trials"),
        KeyFigure("Sharpe before", spell.number(result.sharpe_before), drift),
        KeyFigure("Sharpe after", spell.number(result.sharpe_after), drift),
    ]
    return Section("Decay", finding, [KeyFigures(figures)])


def seasons(study: Study) -> Section:
    levels = need(study, "stationarity")
    calendars = study.seasonality or {}
    kinds = list(
        dict.fromkeys((test.of, test.by) for tests in calendars.values() for test in tests)
    )
    kinds.sort(key=lambda kind: kind[0] != "returns")
    rows, patterns = [], []
    for name, result in levels.items():
        found = {(test.of, test.by): test.p_value for test in calendars.get(name, ())}
        level = LEVEL / max(sum(of == "returns" for of, _ in found), 1)
        if by := [by for (of, by), p in found.items() if of == "returns" and p <= level]:
            patterns.append(f"by {spell.listing(by)} for the {name}")
        tests = [result.adf.p_value, result.kpss.p_value, *map(found.get, kinds)]
        rows.append([spell.capital(name), result.conclusion, *map(spell.p_value, tests)])
    steady = all(result.conclusion == "stationary" for result in levels.values())
    finding = "Returns look stationary" if steady else "Returns are not clearly stationary"
    if patterns:
        finding += f"; their mean varies {spell.listing(patterns)}"
    elif kinds:
        finding += ", and their mean shows no calendar pattern"
    headings = [f"{'Mean' if of == 'returns' else 'Size'} by {by}" for of, by in kinds]
    caption = (
        "Figures are p-values. A small one for ADF and a large one for KPSS mean a steady level. A "
        "small one by hour or weekday means that the mean return, or the size of moves, follows "
        "the clock."
    )
    caption += " A dash means too few moves to tell." * any(spell.UNDEFINED in row for row in rows)
    blocks: list[Block] = [
        Table(["Returns of", "Level", "ADF", "KPSS", *headings], rows, caption=caption)
    ]
    if study.seasonality is None:
        blocks.append(skipped(study, "seasonality", "The test of seasonality"))
    elif not kinds:
        blocks.append(Text("The bars are too few or too long to test by hour or weekday.", "note"))
    for check in ("stationarity", "seasonality"):
        for name in ("market", "winner"):
            if getattr(study, check) and (why := study.skipped.get(f"{check}_of_{name}")):
                blocks.append(Skipped(f"The test of the {name}'s {check}", why))
    return Section("Stationarity and seasons", finding, blocks)
