"""The search: its grid, its leading trials, and what making it larger bought."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from qoverfit.errors import InputError
from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import need
from qoverfit.report.landscape import order, plane
from qoverfit.report.model import Block, Chart, Columns, Section, Skipped, Table, Text

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_LEADERS = 10
_MOST_PARAMETER_COLUMNS = 8


def grid(study: Study) -> Section | None:
    if study.winner is None:
        return None
    blocks: list[Block] = [Text(_census(study))]
    trials = study.selection.trials
    if len(study.table) == 1:
        text = "Any choosing done before this run does not show in the tests that follow."
        return Section(
            "The search", "There was one trial, so nothing was chosen here", [Text(text)]
        )
    if len(trials) == 1:
        return Section("The search", "Only one distinct trial traded", blocks)
    inside, outside = (
        spell.share((trials[f"{part}_sample_sharpe"] > 0).sum(), len(trials))
        for part in ("in", "out_of")
    )
    later = outside.split(" of ")[0]
    finding = f"In sample, {inside} trials had a positive Sharpe; out of sample, {later} did"
    return Section("The search", finding, [*blocks, *_maps(study), _leaders(study)])


def _census(study: Study) -> str:
    census = study.census
    parts = [f"The search ran {spell.count(census.trials, 'trial')}"]
    if study.winner is not None and census.trials > 1:
        best = "least" if study.judging.objective == "max_drawdown" else "highest"
        parts[0] += (
            f" and kept the one with the {best} {naming.OBJECTIVES[study.judging.objective]}"
        )
    if dropped := naming.dropped(study):
        left = f"which leaves {spell.count(len(study.chunks))} to be judged"
        parts.append(f"Of these, {dropped}, {left}")
    elif census.trials > 1:
        parts.append("Every one traded, and none repeats another")
    if census.ruined:
        parts.append(f"{spell.count(census.ruined, 'trial')} lost the whole account")
    return ". ".join(parts) + "."


def _maps(study: Study) -> list[Block]:
    if study.search is None and len(study.source.parameters) < 2:
        return []  # the trials have names, and no parameters
    try:
        shown = plane(study)
    except InputError as reason:
        return [Skipped("The map of parameters", str(reason))]
    others = [name for name in naming.varied(study) if name not in shown.names]
    pooled = " Neighbouring values are averaged." * shown.pooled
    if others:
        over = spell.listing(others) if len(others) <= 3 else f"{len(others)} other parameters"
        pooled = f" Each value is the mean over {spell.shorten(over, 60)}."
    if len(shown.names) == 1:
        caption = "A real edge is a broad hill in both lines; luck is a spike in the grey alone."
        return [Chart(lambda: charts.profiles(study), caption + pooled)]
    blank = np.isnan(shown.cells["out_of_sample_sharpe"]).any()
    before = f"The grid before the split. Blue gains and red loses.{pooled}"
    inside = shown.cells["in_sample_sharpe"]
    if shown.pick and not shown.pooled and inside[shown.pick[::-1]] < np.nanmax(inside):
        before += " The pick goes by the objective, among trials that traded enough."
    after = "The same grid after it. A real edge keeps its colour over a broad region."
    after += " A blank cell has no trial of its own that traded." * bool(blank)
    maps: list[Block] = [
        Chart(lambda: charts.heat_map(study), before),
        Chart(lambda: charts.heat_map(study, out_of_sample=True), after),
    ]
    caption = (
        "Each value's mean over the other parameters. A slope that blue shares with grey is worth "
        "tuning for; one in grey alone is noise."
    )
    return [*maps, Chart(lambda: charts.profiles(study), caption)] if others else maps


def _leaders(study: Study) -> Table:
    objective = study.judging.objective
    scores = study.table[objective][study.census.distinct & (study.table.index != study.winner)]
    best = scores.nsmallest if objective == "max_drawdown" else scores.nlargest
    rows = study.table.loc[[study.winner, *best(_LEADERS - 1).index]]
    # The spaces keep these columns apart from any parameter's.
    rows[[" in", " out"]] = study.selection.trials[["in_sample_sharpe", "out_of_sample_sharpe"]]

    names = naming.varied(study)
    columns: Columns = {}
    if 0 < len(names) <= _MOST_PARAMETER_COLUMNS:
        room = 96 // len(names)
        for name in names:
            heading = spell.shorten(name, room + 1)
            columns[name] = heading, lambda value: spell.shorten(spell.setting(value), room)
    else:
        rows[" trial"] = [naming.trial(study, trial) for trial in rows.index]
        columns[" trial"] = "Trial", lambda text: spell.shorten(text, 160)
    figures: Columns = {
        "sharpe": ("Sharpe", spell.number),
        " in": ("In sample", spell.number),
        " out": ("Out of sample", spell.number),
        "total_return": ("Total return", spell.percent),
    }
    if study.trades_known:
        figures["trades"] = "Trades", spell.count
    if study.search and len(names) <= 4:
        figures["exposure"] = "Exposure", spell.percent
    form = spell.percent if objective == "max_drawdown" else spell.number
    figures.setdefault(objective, (spell.capital(naming.OBJECTIVES[objective]), form))
    right = range(len(names)) if study.search and " trial" not in columns else ()
    columns |= figures
    caption = (
        "The winner is shaded. These lead on the whole history, so their Sharpe ratios out of "
        "sample are no test of them."
    )
    if (rows["round_trips"] < study.judging.min_trades).any():
        caption += f" A trial needs {study.judging.min_trades} trades to win."
    ranks = np.column_stack([_ranks(list(rows[name])) for name in columns]).tolist()
    return Table.of(
        rows,
        columns,
        title="The leading trials",
        caption=caption,
        marked=[0],
        ranks=ranks,
        figures=right,
    )


def _ranks(values: list[object]) -> np.ndarray:
    rising = sorted(
        range(len(values)), key=lambda at: (spell.defined(values[at]), order(values[at]))
    )
    return np.argsort(rising)


def curve(study: Study) -> Section:
    result = need(study, "search_curve")
    first, last = result.by_trials.iloc[0], result.by_trials.iloc[-1]
    inside, outside = (
        last[column] - first[column] for column in ("in_sample_sharpe", "out_of_sample_sharpe")
    )
    later = "" if (outside >= 0) == (inside >= 0) else "added " if outside >= 0 else "cost "
    finding = (
        f"Searching {'added' if inside >= 0 else 'cost'} {spell.number(abs(inside))} of Sharpe in "
        f"sample, and {later}{spell.number(abs(outside))} out of sample"
    )
    if result.enough == 1:
        enough = "Here a trial picked at random did as well as any search."
    elif result.enough < last["trials"]:
        enough = f"Here it stopped paying at about {spell.count(result.enough, 'trial')}."
    else:
        enough = "Here it paid up to the whole grid."
    freed = list(result.by_parameters["parameter"][1:])
    alone = len(freed) < 2 or study.search is None
    blocks: list[Block] = [
        Chart(
            lambda: charts.search_curve(study, wide=alone),
            "The average winner of smaller searches; the band holds 8 in 10 of them. Where grey "
            f"rises and blue does not, searching fits noise. {enough}",
        )
    ]
    if not alone:
        caption = (
            "The same, as one parameter after another is tuned and the rest stay fixed. One that "
            "widens the gap adds freedom, and no skill."
        )
        if len(freed) > 4:
            caption += f" In turn: {spell.shorten(', '.join(freed), 200)}."
        blocks.append(Chart(lambda: charts.freedom(study), caption))
    return Section("The size of the search", finding, blocks)
