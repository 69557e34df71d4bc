"""Choosing on one part of the history and scoring on another, in each of the usual ways."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from qoverfit.errors import InputError
from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import TOO_FEW, need, skipped
from qoverfit.report.model import Block, Chart, KeyFigure, KeyFigures, Section, Table

if TYPE_CHECKING:
    from qoverfit.study.study import Study
    from qoverfit.validation.procedures import Fold, Score

#: The largest fall that noise gives a rule fixed in advance 19 times in 20, in standard errors.
_NOISE = 1.645
_MOST_FOLDS = 24


def split_and_folds(study: Study) -> Section:
    split, folds = need(study, "split"), need(study, "folds")
    every = [split, *folds.folds]
    _require_a_pick(every)
    figures = [
        figure("Sharpe in sample", split.in_sample),
        figure("Sharpe out of sample", split.out_of_sample),
        figure(f"Sharpe over {len(folds.folds)} folds", folds.pooled),
    ]
    gained = sum(fold.out_of_sample.total_return > 0 for fold in folds.folds)
    figures.append(
        KeyFigure("Folds that made money", f"{gained} of {len(folds.folds)}", "out of sample")
    )
    blocks: list[Block] = [KeyFigures(figures)]
    if len(study.chunks) > 1:
        caption = (
            "Each trial before and after the split. If the search learns something, the cloud "
            "slopes upwards; points below the dashed line did worse than before."
        )
        blocks.append(Chart(lambda: charts.trials(study), caption))
    caption = (
        "Each fold is tested with the trial chosen on the others, less a gap either side of it. "
        "Whiskers are one standard error."
    )
    blocks += [
        Chart(lambda: charts.folds(study, wide=len(study.chunks) == 1), caption),
        _ratios(study, every),
    ]
    return Section("The split and folds", _split_finding(split), blocks)


def _require_a_pick(folds: Sequence[Fold]) -> None:
    if all(fold.trial is None for fold in folds):
        raise InputError(TOO_FEW)


def figure(label: str, score: Score | None) -> KeyFigure:
    if score is None or not spell.defined(score.sharpe):
        return KeyFigure(label, spell.UNDEFINED, unscored(score))
    error = f"standard error {spell.number(score.standard_error)}"
    return KeyFigure(label, spell.number(score.sharpe), error)


def unscored(score: Score | None) -> str:
    """Why a pick has no Sharpe ratio."""
    return "no trial traded enough" if score is None else score.reason or ""


def _split_finding(split: Fold) -> str:
    if split.in_sample is None:
        return "No trial traded enough before the split to be chosen"
    inside, outside = split.in_sample.sharpe, split.out_of_sample.sharpe
    if not spell.defined(inside + outside):
        return "The trial chosen before the split never traded after it"
    move = f"from {spell.number(inside)} in sample to {spell.number(outside)} out of sample"
    if outside >= inside:
        return f"The pick's Sharpe rose {move}"
    marked = split.gap is not None and split.gap.z > _NOISE
    return f"The pick's Sharpe fell {move}" + ", more than noise explains" * bool(marked)


def _ratios(study: Study, every: Sequence[Fold]) -> Table:
    folds, names = every[: _MOST_FOLDS + 1], naming.varied(study)
    headings = [
        "",
        "Test window",
        _pick_heading(names),
        "Sharpe in",
        "Sharpe out",
        "Their ratio",
        "z",
    ]
    errors = any(fold.mse for fold in folds)
    rows = []
    for number, fold in enumerate(folds):
        window = naming.stretch(study, fold.first_bar, fold.end_bar)
        gap, mse = fold.gap, fold.mse
        rows.append(
            [
                f"Fold {number}" if number else "Split",
                window,
                _pick(study, fold, names),
                spell.number(fold.in_sample.sharpe if fold.in_sample else None),
                spell.number(fold.out_of_sample.sharpe),
                spell.number(gap.ratio if gap else None),
                spell.number(gap.z if gap else None, 1),
                *[spell.number(mse.raw if mse else None)] * errors,
                *[spell.number(mse.normalised if mse else None, 4)] * errors,
            ]
        )
    caption = (
        "A ratio above 1 means worse out of sample. That of the Sharpes is softened to stay "
        "finite; z is the fall in standard errors. "
    )
    if errors:
        headings += ["MSE ratio", "Normalised"]
        caption += (
            "The MSE ratio reads the position as a forecast; it mostly follows the market's "
            "variance, which the normalised one takes out."
        )
    else:
        caption += "The MSE ratios need the positions in one market, and its prices."
    caption += f" The first {_MOST_FOLDS} folds are shown." * (len(every) > len(folds))
    return Table(headings, rows, "Overfitting ratios", caption + _dashes(folds))


def _pick_heading(names: list[str]) -> str:
    if names in ([], ["trial"]):
        return "Pick"
    return f"Pick ({spell.shorten(', '.join(names), 70)})"


def _pick(study: Study, fold: Fold, names: list[str]) -> str:
    """The values alone, since the heading names them."""
    if fold.trial is None:
        return "none"
    values = [spell.setting(study.table.at[fold.trial, name]) for name in names]
    return spell.shorten(", ".join(values), 60) or "the one trial"


def _dashes(folds: Sequence[Fold]) -> str:
    reasons = dict.fromkeys(fold.reason or fold.out_of_sample.reason for fold in folds)
    known = [reason for reason in reasons if reason]
    return f" Dashes: {'; '.join(known[:2])}." if known else ""


def walk_forward(study: Study) -> Section:
    walk, rolling = need(study, "walk_forward"), need(study, "rolling_walk_forward")
    pooled = walk.pooled
    _require_a_pick(walk.folds)
    if not spell.defined(pooled.sharpe):
        raise InputError("The trials chosen before each window never traded in it.")
    verb = "lost" if pooled.total_return < 0 else "made"
    finding = (
        f"Choosing afresh before each window {verb} {spell.percent(abs(pooled.total_return))} in "
        f"{spell.years(pooled.bars / study.chunks.bars_per_year)}"
    )
    kept = walk.efficiency_reason or "of the profit rate in sample"
    figures = [
        figure("Sharpe, anchored", pooled),
        figure("Sharpe, rolling", rolling.pooled),
        KeyFigure("Efficiency", spell.percent(walk.efficiency), kept),
        KeyFigure("Changes of pick", spell.count(walk.switches), f"over {len(walk.folds)} windows"),
    ]
    paid = "pays for" if study.search else "pays nothing for"
    caption = (
        f"One account, all out of sample, that {paid} each change of pick at the dotted lines. "
        "Anchored chooses on all the past, rolling on only its latest stretch."
    )
    names = naming.varied(study)
    some = f"The last {_MOST_FOLDS} windows are shown." * (len(walk.folds) > _MOST_FOLDS)
    rows = [
        [
            naming.stretch(study, fold.first_bar, fold.end_bar),
            _pick(study, fold, names),
            spell.number(fold.in_sample.sharpe if fold.in_sample else None),
            spell.number(fold.out_of_sample.sharpe),
            spell.percent(fold.out_of_sample.total_return),
            *[spell.count(fold.out_of_sample.trades)] * study.trades_known,
        ]
        for fold in walk.folds[-_MOST_FOLDS:]
    ]
    headings = [
        "Anchored window",
        _pick_heading(names),
        "Sharpe in",
        "Sharpe out",
        "Return",
        *["Trades"] * study.trades_known,
    ]
    blocks: list[Block] = [
        KeyFigures(figures),
        Chart(lambda: charts.walk_forward(study), caption),
        Table(headings, rows, caption=(some + _dashes(walk.folds)).strip()),
    ]
    return Section("Walk-forward", finding, blocks)


def combinations(study: Study) -> Section:
    paths, pbo = need(study, "paths"), study.pbo
    if len(study.chunks) < 2:
        raise InputError("It takes two trials to make a choice.")
    blocks: list[Block] = []
    if spell.defined(paths.median_sharpe):
        median = spell.number(paths.median_sharpe)
        finding = f"Joined from other test windows, the median Sharpe is {median}"
        caption = (
            "Each path is the whole history, joined from windows that its picks had not seen. "
            "Their spread shows how unsteady the choice is; it is no error bar."
        )
        blocks.append(Chart(lambda: charts.paths(study), caption))
    elif pbo is None or pbo.reason:
        raise InputError(TOO_FEW)
    if pbo is None or pbo.reason:
        blocks.append(skipped(study, "pbo", "The probability of backtest overfitting"))
    else:
        often = spell.percent(pbo.probability)
        finding = f"One half's best trial is below the median on the other half {often} of the time"
        caption = (
            f"The amber share, over {spell.count(len(pbo.logits))} ways to halve the history, is "
            "the probability of backtest overfitting (PBO). It judges the ranking alone: it can be "
            "low with no edge, and near 50% when all trials are equally good."
        )
        blocks.append(Chart(lambda: charts.pbo(study), caption))
    return Section("Paths and PBO", finding, blocks)
