"""A fitted model: how its forecasts did on the rows that it learnt from, and on later ones."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qoverfit.report import spell
from qoverfit.report.checks import need
from qoverfit.report.model import Block, Chart, KeyFigure, KeyFigures, Section, Skipped, Text

if TYPE_CHECKING:
    from qoverfit.learning.diagnostics import Diagnostics
    from qoverfit.study.study import Study


def sections(study: Study) -> list[Section]:
    errors: Diagnostics = need(study, "model")
    later = "removes" if errors.r2_out >= 0 else "adds"
    finding = (
        f"Against forecasting zero, the model {'removes' if errors.r2_in >= 0 else 'adds'} "
        f"{spell.percent(abs(errors.r2_in))} of the error in sample, and {later} "
        f"{spell.percent(abs(errors.r2_out))} out of sample"
    )
    where = f" on {errors.market}, the first of the markets" if len(study.markets) > 1 else ""
    blocks: list[Block] = [
        KeyFigures(figures(errors)),
        Text(
            f"The winner was fitted {spell.count(len(errors.folds), 'time')}{where}, always to "
            f"rows whose outcome was already known. Its target is the {errors.target}. The ratio "
            "diagnoses and must not choose: a model that learns nothing has a ratio near 1."
        ),
        Chart(
            lambda: _charts().model_errors(study),
            "Blue far above grey is a model that remembers its rows. Where both move together, "
            "the market changed.",
        ),
    ]
    if spell.defined(errors.ratio):
        caption = "At 1, a fit does as well on new rows as on its own."
        blocks.append(Chart(lambda: _charts().model_ratios(study), caption))
    if errors.reason:
        blocks.append(Skipped("The ratio's interval", errors.reason))
    return [Section("The model", finding, blocks)]


def figures(errors: Diagnostics) -> list[KeyFigure]:
    interval = spell.interval(*errors.ratio_range)
    return [
        KeyFigure("MSE in sample", spell.number(errors.mse_in, 3), f"R² {_r2(errors.r2_in)}"),
        KeyFigure("MSE out of sample", spell.number(errors.mse_out, 3), f"R² {_r2(errors.r2_out)}"),
        KeyFigure("Overfitting ratio", spell.number(errors.ratio), f"90% interval {interval}"),
    ]


def _r2(value: float) -> str:
    return spell.number(value, 3)


def _charts() -> Any:
    return import_module("qoverfit.report.charts.models")
