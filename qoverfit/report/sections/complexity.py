"""The report of `complexity`: a model's curves, bias and variance, or a rule's search curve."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qoverfit.report import spell
from qoverfit.report.model import Block, Chart, Document, Facts, Section, Skipped, Table, Text
from qoverfit.report.sections import search

if TYPE_CHECKING:
    import pandas as pd

    from qoverfit.learning.curves import ComplexityCurve, Curve
    from qoverfit.learning.decomposition import Drift
    from qoverfit.learning.descent import DoubleDescent
    from qoverfit.study.complexity import Complexity
    from qoverfit.study.study import Study
    from qoverfit.validation.search_curve import SearchCurve

_HEADINGS = {
    "train_mse": "Training",
    "validation_mse": "Validation",
    "validation_se": "Standard error",
    "ridge_mse": "With ridge",
    "noise": "Noise",
    "bias2": "Bias²",
    "bias2_and_noise": "Bias² + noise",
    "variance": "Variance",
    "exact_variance": "By formula",
    "total": "Total",
    "exact_total": "Total by formula",
}
_PARTS = {
    "learning": "The learning curve",
    "decomposition": "The split into bias and variance",
    "drift": "The test of drift",
    "descent": "The test of double descent",
}
_MOST_ROWS = 12
_NO_VERDICT = (
    "These figures include the market's own drift, and whatever is picked for its figure out of "
    "sample is flattered by it. Whether there is an edge is for the verdict of analyze to say."
)


def document(found: Complexity) -> Document:
    sections = []
    if found.study and found.search_curve:
        sections.append(_search(found.study, found.search_curve))
    if found.curve:
        sections.append(_curve(found, found.curve))
    if found.learning:
        sections.append(_learning(found.learning))
    if found.decomposition is not None:
        sections.append(_decomposition(found.decomposition, found.members))
    if found.drift:
        sections.append(_drift(found.drift))
    if found.descent:
        sections.append(_descent(found.descent))
    if found.skipped:
        skipped = [Skipped(_PARTS[name], reason) for name, reason in found.skipped.items()]
        finding = f"{spell.count(len(skipped), 'check')} could not run"
        sections.append(Section("What was skipped", finding, skipped))
    first, *rest = sections
    blocks = [*map(Text, found.summary), *first.blocks, *(Text(x, "note") for x in found.notes)]
    return Document(found.title, found.subtitle, [replace(first, blocks=blocks), *rest])


def _search(study: Study, curve: SearchCurve) -> Section:
    sharpes: dict[str, Any] = {
        "trials": ("Trials", spell.count),
        "in_sample_sharpe": ("In sample", spell.number),
        "out_of_sample_sharpe": ("Out of sample", spell.number),
    }
    freed: dict[str, Any] = {
        "parameter": ("Freed", lambda name: spell.shorten(spell.setting(name), 24))
    }
    section = search.curve(study)
    tables = [
        Table.of(curve.by_trials, sharpes, title="The winner's Sharpe ratio, by trials searched"),
        Table.of(curve.by_parameters, freed | sharpes, title="The same, by parameters freed"),
    ]
    return replace(section, blocks=[*section.blocks, *tables, Text(_NO_VERDICT, "note")])


def _curve(found: Complexity, curve: ComplexityCurve) -> Section:
    baseline, zero, inputs = found.baseline, found.baseline_mse, found.inputs
    best, simplest = (
        _setting(curve.parameter, value) for value in (curve.best, curve.one_standard_error)
    )
    finding = f"Validation error is least at {best}"
    facts = [("Best", best), ("Simplest near it", f"{simplest}, within one standard error")]
    if zero is not None:
        beaten = curve.validation_mse.min() < zero
        finding += f", and beats {baseline}" if beaten else f", yet {baseline} is as good"
        facts.append((spell.capital(baseline), _error(zero)))
    blocks: list[Block] = [
        Chart(
            lambda: _charts().complexity(curve, baseline, zero),
            "Where grey falls and blue rises, the model is fitting noise."
            + " Each range is one standard error across folds." * (curve.train_folds.shape[1] > 1),
        ),
        Facts(facts),
        _table(curve.table, curve.place(curve.best)),
    ]
    if inputs is not None:
        caption = "Too little complexity misses what is there; too much chases what is not."
        blocks.append(Chart(lambda: _charts().fits(curve, inputs), caption))
    if zero is not None:
        blocks.append(Text(_NO_VERDICT, "note"))
    return Section("The complexity curve", finding, blocks)


def _learning(curve: Curve) -> Section:
    first, last = curve.validation_mse[[0, -1]]
    finding = (
        f"From {spell.count(curve.values[0])} training rows to {spell.count(curve.values[-1])}, "
        f"validation error goes from {_error(first)} to {_error(last)}"
    )
    caption = (
        "The best value, trained on ever more of the latest rows. While blue still falls, more "
        "history would help."
    )
    chart = Chart(lambda: _charts().learning(curve), caption)
    return Section("The learning curve", finding, [chart, _table(curve.table)])


def _decomposition(parts: pd.DataFrame, members: pd.DataFrame | None) -> Section:
    variance = parts["variance"]
    least, most = (_setting(parts.index.name, at) for at in (variance.idxmin(), variance.idxmax()))
    finding = (
        f"Variance runs from {spell.significant(variance.min(), 2)} at {least} to "
        f"{spell.significant(variance.max(), 2)} at {most}"
    )
    caption = (
        "From refits to fresh noise around a known truth."
        if "bias2" in parts
        else "From refits to resampled blocks of earlier rows, scored on the latest. Real prices "
        "have no known truth, so bias cannot be told from noise."
    )
    blocks: list[Block] = [
        Chart(lambda: _charts().decomposition(parts), caption),
        _table(parts, int(parts["total"].argmin())),
    ]
    if members is not None:
        caption = "More trees remove only the variance that they do not share."
        blocks.append(Chart(lambda: _charts().members(members), caption))
    return Section("Bias and variance", finding, blocks)


def _drift(drift: Drift) -> Section:
    size = spell.number(drift.drift, 3, signed=True)
    finding = "Later rows are about as hard to forecast as those of the model's own era"
    if abs(drift.drift) > 2 * drift.standard_error:
        finding = f"Later rows are {'harder' if drift.drift > 0 else 'easier'} to forecast"
    facts = [
        ("Error in the same era", _error(drift.same_era_mse)),
        ("Error on later rows", _error(drift.later_mse)),
        ("Drift", f"{size}, with a standard error of {spell.number(drift.standard_error, 3)}"),
    ]
    note = "Both errors are on unseen rows. Drift includes any change in the noise."
    return Section("Drift", finding, [Facts(facts), Text(note, "note")])


def _descent(result: DoubleDescent) -> Section:
    caption = (
        f"Random Fourier features, fitted to {spell.count(result.train_rows, 'row')} at a time. "
        "Without a penalty the error peaks where features equal rows, then falls again."
    )

    def against(mse: float, p_value: float) -> str:
        return f"{_error(mse)} ({spell.p_equals(p_value)} that the largest is no better)"

    facts = [
        ("The largest model", _error(result.largest_mse)),
        ("The best small model", against(result.small_mse, result.p_against_small)),
        ("Forecasting zero", against(result.zero_mse, result.p_against_zero)),
    ]
    blocks: list[Block] = [
        Chart(lambda: _charts().descent(result), caption),
        _table(result.table),
        Facts(facts, f"Mean error with ridge, over {spell.count(result.windows, 'test')}"),
    ]
    return Section("Double descent", result.summary.removesuffix("."), blocks)


def _table(frame: pd.DataFrame, marked: int | None = None) -> Table:
    """The errors in `frame`: all of a short one, and of a long one a spread around `marked`."""
    step = -(-len(frame) // _MOST_ROWS)
    kept = sorted({*range(0, len(frame), step), len(frame) - 1, marked or 0})
    shown = frame.iloc[kept].dropna(axis=1, how="all").rename_axis("value").reset_index()
    first = spell.shorten(str(frame.index.name), 24), lambda x: spell.shorten(spell.setting(x), 40)
    errors = {name: (heading, _error) for name, heading in _HEADINGS.items() if name in shown}
    emphasised = [] if marked is None else [kept.index(marked)]
    return Table.of(shown, {"value": first, **errors}, marked=emphasised)


def _setting(parameter: Any, value: Any) -> str:
    """A value that is a name speaks for itself."""
    return spell.shorten(
        value if isinstance(value, str) else spell.settings({parameter: value}), 60
    )


def _error(value: float) -> str:
    return spell.number(value, 4) if not value >= 1000 else spell.count(value)


def _charts() -> Any:
    return import_module("qoverfit.report.charts.complexity")
