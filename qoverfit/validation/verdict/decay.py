"""Whether the edge, if there was one, has ended."""

from __future__ import annotations

import math
from dataclasses import dataclass

from qoverfit._arrays import Ints
from qoverfit.blocks import BlockTable
from qoverfit.validation.verdict.stories import Stories
from qoverfit.validation.verdict.winner import timing_sharpe

#: Below a half, since trading an edge that has ended is the dearer mistake.
_FLAG = 1 / 3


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


def find_decay(stories: Stories, breaks: Ints, winner: BlockTable) -> Decay:
    probability = stories.chance_ended()
    block = int(breaks[stories.ended.argmax()])
    before = timing_sharpe(winner, slice(None, block))
    after = timing_sharpe(winner, slice(block, None))
    return Decay(probability, probability > _FLAG, block, before, after)
