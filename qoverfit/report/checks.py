"""Reading a study's checks, any of which may not have run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qoverfit.errors import InputError
from qoverfit.report import spell
from qoverfit.report.model import Skipped

if TYPE_CHECKING:
    from qoverfit.study.study import Study

NO_TRADES = "No trial ever traded."
TOO_FEW = "No trial traded enough to be tested."


def need(study: Study, name: str) -> Any:
    """The study's check called `name`, or an `InputError` that says why there is none."""
    if study.winner is None:
        raise InputError(NO_TRADES)
    result = getattr(study, name)
    if result is None:
        raise InputError(reason(study, name))
    return result


def reason(study: Study, name: str) -> str:
    """Why a check is None, or is there but undefined."""
    own = getattr(getattr(study, name), "reason", None)
    return spell.sentence(study.skipped.get(name) or own or "It is undefined for this study.")


def skipped(study: Study, name: str, what: str) -> Skipped:
    return Skipped(what, reason(study, name))
