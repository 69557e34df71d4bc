"""Whether the edge, if there was one, has ended."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable
from qoverfit.validation.verdict.forecast import Stories
from qoverfit.validation.verdict.winner import timing_sharpe

#: The shares of the history after which an edge may have ended.
_BREAKS = np.linspace(0.2, 0.8, 13)
_FLAG = 0.5


@dataclass(frozen=True)
class Decay:
    """The decay test, which pools all the trials.

    Attributes
    ----------
    probability : the chance that the edge has ended, supposing that there was one.
    block : the first block after the likeliest end; None when nothing could be tested.
    sharpe_before, sharpe_after : the winner's, after costs and without the market's drift.
    """

    probability: float = math.nan
    flagged: bool = False
    block: int | None = None
    sharpe_before: float = math.nan
    sharpe_after: float = math.nan


def candidate_breaks(bars: Floats) -> Ints:
    """The blocks at whose start an edge may have ended, given each block's number of bars."""
    elapsed = bars.cumsum()[:-1] / bars.sum()
    return np.abs(elapsed[:, None] - _BREAKS).argmin(axis=0) + 1


def find_decay(stories: Stories, breaks: Ints, winner: BlockTable) -> Decay:
    _, live, ended = stories.chances(trials=1)
    probability = float(ended / (live + ended))
    block = int(breaks[stories.ended.argmax()])
    before = timing_sharpe(winner, slice(None, block))
    after = timing_sharpe(winner, slice(block, None))
    return Decay(probability, probability > _FLAG, block, before, after)
