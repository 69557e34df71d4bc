"""The block table: each trial's sums per block of time, which is all that the statistics see."""

from qoverfit.blocks.chunks import Chunks, KeptChunks
from qoverfit.blocks.table import BlockTable, Path, block_sums, even_edges
from qoverfit.blocks.timing import Timing, TimingBasis

__all__ = [
    "BlockTable",
    "Chunks",
    "KeptChunks",
    "Path",
    "Timing",
    "TimingBasis",
    "block_sums",
    "even_edges",
]
