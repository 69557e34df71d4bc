"""The verdict: `weigh` reduces a search to evidence in one pass, and `decide` labels it."""

from qoverfit.validation.verdict.decay import Decay
from qoverfit.validation.verdict.decision import decide
from qoverfit.validation.verdict.evidence import Evidence, weigh
from qoverfit.validation.verdict.result import Verdict
from qoverfit.validation.verdict.variations import Stability, stability

__all__ = ["Decay", "Evidence", "Stability", "Verdict", "decide", "stability", "weigh"]
