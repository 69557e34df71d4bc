"""The search: its grid, its leading trials, and what making it larger bought."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from qoverfit.errors import InputError
from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import need
from qoverfit.report.landscape import landscape, order
from qoverfit.report.model import Block, Chart, Section, Skipped, Table, Text

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_LEADERS = 12
_MOST_PARAMETER_COLUMNS = 5


def grid(study: Study) -> Section:
    blocks: list[Block] = [Text(_census(study))]
    if study.winner is None:
        return Section("The search", "No trial ever took a position", blocks)
    trials = study.selection.trials
    if len(study.table) == 1:
        return Section("The search", "There was one trial, so nothing was selected here", blocks)
    inside, outside = ((trials[f"{part}_sample_sharpe"] > 0).mean() for part in ("in", "out_of"))
    finding = (
        f"{spell.percent(inside)} of the trials had a positive Sharpe in sample, and "
        f"{spell.percent(outside)} out of sample"
    )
    return Section("The search", finding, [*blocks, *_maps(study), _leaders(study)])


def _census(study: Study) -> str:
    census = study.census
    parts = [f"The search ran {spell.count(census.trials, 'trial')}"]
    if study.winner is not None and census.trials > 1:
        best = "least" if study.judging.objective == "max_drawdown" else "highest"
        parts[0] += (
            f" and kept the one with the {best} {naming.OBJECTIVES[study.judging.objective]}"
        )
    dropped = [f"{spell.count(census.dead)} never traded"] * bool(census.dead)
    dropped += [f"{spell.count(census.duplicates)} repeated another"] * bool(census.duplicates)
    if dropped:
        left = spell.count(len(study.chunks)) if len(study.chunks) else "none"
        parts.append(f"Of these, {spell.listing(dropped)}, which leaves {left} to be judged")
    elif census.trials > 1:
        parts.append("Every one traded, and none repeats another")
    if census.ruined:
        parts.append(f"{spell.count(census.ruined, 'trial')} lost the whole account")
    return ". ".join(parts) + "."


def _maps(study: Study) -> list[Block]:
    try:
        shown = landscape(study)
    except InputError as reason:
        return [Skipped("The map of parameters", str(reason))]
    others = [name for name in naming.varied(study) if name not in shown.names]
    pooled = " Neighbouring values are averaged." * shown.pooled
    if others:
        over = spell.listing(others) if len(others) <= 3 else f"{len(others)} other parameters"
        pooled = f" Each cell is the mean over {spell.shorten(over, 60)}."
    if len(shown.names) == 1:
        caption = (
            "A real edge is a broad hill in both lines; luck is a spike in the grey one alone."
        )
        return [Chart(lambda: charts.heat_map(study), caption + pooled)]
    blank = np.isnan(shown.cells["out_of_sample_sharpe"]).any()
    return [
        Chart(
            lambda: charts.heat_map(study),
            f"The grid before the split. Blue gains and red loses.{pooled}",
        ),
        Chart(
            lambda: charts.heat_map(study, out_of_sample=True),
            "The same grid after it, on the same scale. A real edge keeps its colour over a broad "
            "region." + " Blank cells hold no trial of their own that traded." * bool(blank),
        ),
    ]


def _leaders(study: Study) -> Table:
    objective, parameters = study.judging.objective, study.source.parameters
    score = objective + "_" * (objective in parameters)
    scores = study.table[score][study.census.distinct & (study.table.index != study.winner)]
    best = scores.nsmallest if objective == "max_drawdown" else scores.nlargest
    rows = study.table.loc[[study.winner, *best(_LEADERS - 1).index]]
    rows = rows.join(study.selection.trials.drop(columns="merit"), rsuffix="_")

    names = naming.varied(study)
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {}
    if 0 < len(names) <= _MOST_PARAMETER_COLUMNS:
        for name in names:
            columns[name] = (
                spell.shorten(name, 24),
                lambda value: spell.shorten(spell.setting(value), 48),
            )
    else:
        rows[" trial"] = [naming.trial(study, trial) for trial in rows.index]
        columns[" trial"] = "Trial", lambda text: spell.shorten(text, 160)
    figures: dict[str, tuple[str, Callable[[Any], str]]] = {
        "sharpe": ("Sharpe", spell.number),
        "in_sample_sharpe": ("In sample", spell.number),
        "out_of_sample_sharpe": ("Out of sample", spell.number),
        "total_return": ("Total return", spell.percent),
        "trades": ("Trades", spell.count),
        "exposure": ("Exposure", spell.percent),
    }
    form = spell.percent if objective == "max_drawdown" else spell.number
    figures.setdefault(objective, (spell.capital(naming.OBJECTIVES[objective]), form))
    columns |= {name + "_" * (name in parameters): each for name, each in figures.items()}
    return Table.of(
        rows,
        columns,
        title="The leading trials",
        caption="The winner is shaded. These lead on the whole history, so their Sharpe ratios "
        "out of sample are no test of them.",
        marked=[0],
        ranks=np.column_stack([_ranks(list(rows[name])) for name in columns]).tolist(),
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
    later = "added" if outside >= 0 else "cost"
    finding = (
        f"Searching {'added' if inside >= 0 else 'cost'} {spell.number(abs(inside))} of Sharpe in "
        f"sample, and {later} {spell.number(abs(outside))} out of sample"
    )
    if result.enough == 1:
        enough = "Here a trial picked at random did as well as any search."
    elif result.enough < last["trials"]:
        enough = f"Here it stopped paying at about {spell.count(result.enough, 'trial')}."
    else:
        enough = "Here it paid up to the whole grid."
    blocks: list[Block] = [
        Chart(
            lambda: charts.search_curve(study),
            "The average winner of smaller searches; the band holds 8 in 10 of them. Where grey "
            f"rises and blue does not, searching fits noise. {enough}",
        )
    ]
    if len(result.by_parameters) > 1 and study.search:
        caption = (
            "The same, as one parameter after another is tuned and the rest stay fixed. One that "
            "widens the gap adds freedom, and no skill."
        )
        blocks.append(Chart(lambda: charts.freedom(study), caption))
    return Section("The size of the search", finding, blocks)
