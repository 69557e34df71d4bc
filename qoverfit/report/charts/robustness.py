"""Charts of the winner under stress."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from qoverfit.report import spell
from qoverfit.report.charts import marks, style
from qoverfit.report.checks import need

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_MOST_NEIGHBOURS = 10


@style.styled
def stress(study: Study) -> Figure:
    """The winner's Sharpe ratio at other costs, a bar late, and without its best trades."""
    result = need(study, "stress")
    cases = {f"Cost of {row.cost_bps:g} bp": row.sharpe for row in result.costs.itertuples()}
    cases["Filled a bar late"] = result.delayed_sharpe
    for row in result.without_best.itertuples():
        cases["Without best " + ("trade" if row.removed == 1 else str(row.removed))] = row.sharpe
    return _beside_winner(study, "Annual Sharpe under stress", list(cases), list(cases.values()))


@style.styled
def neighbours(study: Study) -> Figure:
    """The Sharpe ratios of the trials one step from the winner; of many, the lowest."""
    table = need(study, "stress").neighbours
    table = table.loc[table["sharpe"].fillna(0).nsmallest(_MOST_NEIGHBOURS).index].sort_index()
    names = [
        f"{marks.label(row.parameter, 12)}={marks.label(spell.setting(row.value), 7)}"
        for row in table.itertuples()
    ]
    return _beside_winner(study, "Annual Sharpe of its neighbours", names, list(table["sharpe"]))


def _beside_winner(study: Study, title: str, names: list[str], sharpes: list[float]) -> Figure:
    """A bar for each name, with the figures in a column at the right."""
    left = 0.12 + 0.06 * max(map(len, names), default=0)
    figure, axes = style.canvas(title, height=2.1, left=left, right=0.42)
    colours = [style.SKY if sharpe > 0 else style.AMBER for sharpe in sharpes]
    marks.bars(axes, range(len(names)), sharpes, width=0.62, across=True, facecolors=colours)
    own = study.verdict.backtest_sharpe
    axes.axvline(own, color=style.INK, linewidth=1, label=f"The winner, {spell.number(own)}")
    axes.axvline(0, color=style.MUTED, linewidth=0.6)
    edge = blended_transform_factory(figure.transFigure, axes.transData)
    figures = [(0.985, at, spell.number(sharpe), style.INK) for at, sharpe in enumerate(sharpes)]
    axes.add_artist(marks.Stamps(figures, transform=edge, ha="right", va="center_baseline"))
    marks.ticks(axes.yaxis, range(len(names)), names)
    spare = max(5 - len(names), 0) / 2
    axes.set_ylim(len(names) - 0.4 + spare, -0.6 - spare)
    axes.locator_params("x", nbins=4)
    axes.grid(False)
    style.legend(axes)
    return figure


@style.styled
def trades(study: Study) -> Figure:
    """The returns of the winner's trades."""
    gains = need(study, "trades")["return"].to_numpy()
    wide = need(study, "stress").neighbours["sharpe"].notna().any()  # else beside the stress chart
    figure, axes = style.canvas(
        "Number of trades", "Return of the trade", wide=wide, height=1.7 if wide else 2.1
    )
    step = max(np.ptp([*gains[[gains.argmin(), gains.argmax()]], 0]), 1e-6) / (60 if wide else 30)
    bins, counts = np.unique(np.ceil(gains / step) - 0.5, return_counts=True)
    for side, colour, name in ((bins < 0, style.AMBER, "Lost"), (bins > 0, style.BLUE, "Gained")):
        if side.any():
            marks.bars(
                axes, bins[side] * step, counts[side], width=0.85 * step, color=colour, label=name
            )
    axes.set_ylim(bottom=0)
    axes.locator_params("y", integer=True, nbins=4)
    marks.percent_axis(axes.xaxis)
    style.legend(axes)
    return figure
