"""What `qoverfit complexity` finds, for an example or for a model on real prices."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from qoverfit._arrays import Floats
from qoverfit._plain import plain

if TYPE_CHECKING:
    from qoverfit.learning.curves import ComplexityCurve, Curve
    from qoverfit.learning.decomposition import Drift
    from qoverfit.learning.descent import DoubleDescent


@dataclass(frozen=True, eq=False)
class Findings:
    """Each part is None where it does not apply, or could not be computed.

    Attributes
    ----------
    inputs : where the curve's last validation rows lie: their input, or their time.
    baseline, baseline_mse : what it is to have no opinion of the market, and its validation error.
    members : the decomposition of an ensemble by its number of members.
    skipped : why each part that could not be computed was not.
    """

    title: str
    summary: tuple[str, ...] = ()
    curve: ComplexityCurve | None = None
    inputs: Floats | pd.DatetimeIndex | None = None
    baseline: str = "forecasting zero"
    baseline_mse: float | None = None
    learning: Curve | None = None
    decomposition: pd.DataFrame | None = None
    members: pd.DataFrame | None = None
    drift: Drift | None = None
    descent: DoubleDescent | None = None
    subtitle: str = "Made-up data, whose truth is known"
    skipped: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """JSON-ready. The main curve's `complexity`, `train_mse` and `validation_mse` lead."""
        curve = self.curve and self.curve.to_dict()
        descent = self.descent and self.descent.to_dict()
        parts = {
            "baseline_mse": self.baseline_mse,
            "learning_curve": self.learning and self.learning.to_dict(),
            "decomposition": self.decomposition,
            "members": self.members,
            "drift": self.drift,
            "double_descent": descent if curve else None,
            "skipped": self.skipped or None,
        }
        present = {name: part for name, part in parts.items() if part is not None}
        lead = {"title": self.title, "summary": self.summary}
        return plain(lead | (curve or descent or {}) | present)
