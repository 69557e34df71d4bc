"""A judged search: the winner, the verdict, and the evidence behind it."""

from __future__ import annotations

from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from qoverfit import __version__
from qoverfit._plain import plain
from qoverfit.study.evidence.established import EstablishedEvidence
from qoverfit.study.evidence.procedure import ProcedureEvidence

if TYPE_CHECKING:
    from qoverfit.study.recording import Admission

_SUSPECT_SHARPE = 5
_REPORTED = (
    *("best", "verdict", "metrics", "buy_and_hold", "standing", "census", "split", "folds"),
    *("walk_forward", "rolling_walk_forward", "paths", "yearly", "stability", "mix", "stress"),
    *("search_curve", "by_symbol", "leave_one_out", "model", "pbo", "snooping", "ranges"),
    *("reordered_drawdown", "probabilistic_sharpe", "deflated_sharpe", "haircuts"),
    *("minimum_track_record", "minimum_backtest_length", "stationarity", "seasonality"),
    *("second_opinion", "findings", "notes", "options", "command", "skipped"),
)


class Study(ProcedureEvidence, EstablishedEvidence):
    """What `analyze` and `audit` return.

    `best` and `verdict` are the answer. The supporting evidence is computed when first read; a
    check that cannot run is None, with its reason in `skipped`. Sharpe ratios are annual, but for
    those inside `pbo` and `deflated_sharpe`, which are per bar as in their papers.

    Attributes
    ----------
    table : a row per trial. `winner` is the row of `best`.
    findings : what looks wrong in the prices, as (symbol, finding) pairs.
    history : the earlier tries that the verdict allows for, if there is a ledger.
    command : the command line that reproduces the study.
    """

    def __repr__(self) -> str:
        return f"<Study of {self.name}: {self.verdict.label}, best {self.best}>"

    def __str__(self) -> str:
        from qoverfit.report.summary import terminal

        return terminal(self)

    def _repr_html_(self) -> str:
        from qoverfit.report.summary import notebook

        return notebook(self)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the full report, as a .pdf or .html file."""
        from qoverfit.report import write_report

        write_report(self, path)

    def to_dict(self) -> dict[str, Any]:
        """The verdict and all its evidence as strict JSON, with None for what is undefined."""
        index = self.source.index
        data = [
            {"name": each.name, "fingerprint": each.fingerprint, "notes": each.notes}
            for each in self.markets
        ]
        head = {"version": __version__, "name": self.name, "data": data, "trials": len(self.table)}
        scored = {"start": index[0], "end": index[-1], "bars": len(index), "ledger": self.history}
        result: dict[str, Any] = plain(
            head | scored | {name: getattr(self, name) for name in _REPORTED}
        )
        for name in ("split", "folds", "walk_forward", "rolling_walk_forward"):
            for fold in result[name].get("folds", [result[name]]) if result[name] else ():
                dates = {"start": index[fold["first_bar"]], "end": index[fold["end_bar"] - 1]}
                chosen = None if fold["trial"] is None else self.source.settings(fold["trial"])
                fold |= plain(dates | {"parameters": chosen})
        return result

    def record(self, admission: Admission, kind: str, note: str) -> None:
        """Add the study to a ledger, and let the verdict allow for the tries already there."""
        from qoverfit.study.recording import record

        self.history = record(
            admission,
            kind=kind,
            source=self.source,
            chunks=self.chunks,
            winner=self.winner,
            evidence=self.evidence,
            settings=self.options,
            strategy=self.search.simulation.strategy if self.search else None,
            unseen=self.unseen,
            decide=lambda p_value: self.judge(self.evidence, p_value=p_value),
            note=note,
            trades_known=self.trades_known,
        )
        self.verdict = self.judge(self.evidence, p_value=self.history.p_value)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know to trust the figures."""
        notes = [*self._notes, *(self.run.notes if self.search and self.run else ())]
        if (
            self.winner is not None
            and self.table["round_trips"].iloc[self.winner] < self.judging.min_trades
        ):
            notes.append(
                f"No trial made the {self.judging.min_trades} trades that a winner needs. "
                "The best of those that traded is shown."
            )
        if self.verdict.label == "edge" and self.verdict.backtest_sharpe > _SUSPECT_SHARPE:
            notes.append(
                f"A Sharpe ratio above {_SUSPECT_SHARPE} is more often a fault than an edge. Check "
                "for data that was not known at its timestamp, and for stale prices."
            )
        return [*notes, *self.plan.notes]
