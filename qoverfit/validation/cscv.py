"""The probability of backtest overfitting, by combinatorially symmetric cross-validation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import Chunks, block_sums, even_edges
from qoverfit.blocks.scores import sharpe_from_sums
from qoverfit.errors import InputError
from qoverfit.validation.cscv_kernels import count_rivals, find_winners
from qoverfit.validation.inputs import Returns, as_matrix, first_copies, is_chunks, whole

_MOST_BLOCKS = 24
#: Dominance samples trials past the first of these, and their splits past the second.
_MOST_SAMPLED, _MOST_POOLED = 1024, 2**20

#: Applies a function to each chunk's ids and moments: sums and squares, (2, blocks, trials).
_Pass = Callable[[Callable[[Ints, Floats], Any]], Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Dominance:
    """The winners' out-of-sample Sharpe ratios against those of a trial picked at random.

    `winners` and `random` are the two distributions' quantiles, one for each split.
    """

    first_order: bool
    second_order: bool
    winners: Floats = field(repr=False)
    random: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class PBO:
    """What happens out of sample to the trial with the best Sharpe ratio in sample.

    Arrays have a value per split, in lexicographic order of the in-sample blocks.

    Attributes
    ----------
    probability : the share of splits whose winner ranks below the median; 0.5 on noise.
    probability_of_loss : the share of splits whose winner loses.
    slope, intercept : the line of `out_of_sample` on `in_sample`. It falls by construction.
    trials, dropped : the trials ranked, and the constant or duplicate ones left out.
    reason : why the figures are NaN.
    winners : the winner's column, or its id in a study.
    logits : the log odds of the winner's out-of-sample rank.
    in_sample, out_of_sample : the winner's per-bar Sharpe ratios.
    """

    probability: float
    probability_of_loss: float
    slope: float
    intercept: float
    trials: int
    dropped: int
    reason: str | None
    winners: Ints = field(repr=False)
    logits: Floats = field(repr=False)
    in_sample: Floats = field(repr=False)
    out_of_sample: Floats = field(repr=False)
    _sample: Floats = field(repr=False)
    _bars: Floats = field(repr=False)

    @cached_property
    def dominance(self) -> Dominance | None:
        """Stochastic dominance, worked out when first asked for; None if `reason` is set."""
        if self.reason:
            return None
        blocks = len(self._bars)
        halves = ((_splits(blocks)[:, None] >> np.arange(blocks)) & 1).astype(np.float64)
        bars = halves @ self._bars
        step = math.ceil(self._sample.shape[2] * len(halves) / max(_MOST_POOLED, 16 * len(halves)))
        parts = []
        for offset in range(step):  # each trial is scored on one split in `step`
            sums, squares = halves[offset::step] @ self._sample[:, :, offset::step]
            parts.append(sharpe_from_sums(sums, squares, bars[offset::step, None]).ravel())
        pool = np.sort(np.nan_to_num(np.concatenate(parts)))
        edges, winners = even_edges(len(pool), len(halves)), np.sort(self.out_of_sample)
        lenient, random = winners + 1e-9, block_sums(pool, edges) / np.diff(edges)
        first = (lenient >= pool[edges[1:] - 1]).all()
        second = ((lenient - random).cumsum() >= 0).all()
        return Dominance(bool(first), bool(second), winners, random)


def pbo(returns: Returns | Chunks, blocks: int = 16) -> PBO:
    """The probability of backtest overfitting (Bailey, Borwein, López de Prado and Zhu 2017).

    `returns` has a row per bar and a column per trial. Its oldest rows are dropped to leave
    `blocks` equal blocks, and every half of those is in sample once. Ties go to the first trial,
    a winner at the median counts one half, and a trial that is flat in a half scores 0 there.
    A study's chunks, whose trials are live and distinct, are grouped by whole blocks instead.
    """
    blocks = whole(blocks, "blocks", 2)
    if blocks % 2:
        raise InputError(f"blocks={blocks} cannot be halved. Use an even number, such as 16.")
    if blocks > _MOST_BLOCKS:
        splits = f"{math.comb(blocks, blocks // 2):,}" if blocks < 50 else "over 10^14"
        raise InputError(
            f"blocks={blocks} makes {splits} splits. Use {_MOST_BLOCKS} or fewer; 16 is usual."
        )
    return _of_chunks(returns, blocks) if is_chunks(returns) else _of_returns(returns, blocks)


def _of_returns(returns: Returns, blocks: int) -> PBO:
    matrix = as_matrix(returns, min_rows=max(blocks, 4))
    matrix = matrix[len(matrix) % blocks :]
    cut = matrix.reshape(blocks, -1, matrix.shape[1])
    moments = np.stack([cut.sum(axis=1), np.einsum("btk,btk->bk", cut, cut)])
    sums, squares = moments.sum(axis=1)
    varies = ~np.isnan(sharpe_from_sums(sums, squares, len(matrix)))
    kept = np.flatnonzero(varies & (first_copies(matrix) == np.arange(len(varies))))
    moments, bars = moments.take(kept, axis=2), np.full(blocks, len(matrix) / blocks)
    return _cscv(lambda job: [job(kept, moments)], bars, len(kept), len(varies) - len(kept))


def _of_chunks(chunks: Chunks, blocks: int) -> PBO:
    if len(chunks.bars) < max(blocks, 4):
        raise InputError(f"{len(chunks.bars)} bars are too few to cut into {blocks} blocks.")
    edges = even_edges(len(chunks.bars), blocks)

    def each(job: Callable[[Ints, Floats], Any]) -> Iterable[Any]:
        def summarise(table: Any) -> Any:
            moments = [block_sums(values, edges).T for values in (table.returns, table.squares)]
            return job(table.ids, np.ascontiguousarray(moments))

        return chunks.map(summarise)

    return _cscv(each, block_sums(chunks.bars, edges), len(chunks), 0)


def _cscv(each: _Pass, bars: Floats, trials: int, dropped: int) -> PBO:
    """Two passes: one for each split's winner, and one for its rank."""
    if trials < 2:
        reason = "Ranking needs two distinct trials whose returns vary."
        none, nan = np.empty(0), math.nan
        arrays = (none.astype(np.int64), none, none, none, none, bars)
        return PBO(nan, nan, nan, nan, trials, dropped, reason, *arrays)
    splits = _splits(len(bars))
    subsets = np.zeros(1)
    for count in bars[::-1]:
        subsets = np.concatenate([subsets, subsets + count])
    inside = subsets[splits]
    share = _MOST_SAMPLED / trials

    def search(ids: Ints, moments: Floats) -> tuple[Ints, Floats, Floats]:
        rows, scores = find_winners(moments, splits, inside)
        sampled = ids * (math.sqrt(5) - 1) / 2 % 1 < share  # even, and out of step with any grid
        return ids[rows], scores, moments[:, :, sampled]

    winners, best, samples = np.zeros_like(splits), np.full((2, len(splits)), -np.inf), []
    for ids, scores, sample in each(search):
        better = scores[0] > best[0]
        winners, best = np.where(better, ids, winners), np.where(better, scores, best)
        samples.append(sample)
    # Trials below the winner less trials above it: twice its rank, less trials + 1.
    lead = sum(each(lambda _, moments: count_rivals(moments, splits, inside, best[1])))
    in_sample, out_of_sample = _sharpe(best[0], inside), _sharpe(best[1], inside[::-1])
    centred = in_sample - in_sample.mean()
    slope = float(centred @ out_of_sample / (centred @ centred)) if centred.any() else math.nan
    return PBO(
        probability=float((1 - np.sign(lead).mean()) / 2),
        probability_of_loss=float((out_of_sample < 0).mean()),
        slope=slope,
        intercept=float(out_of_sample.mean() - slope * in_sample.mean()),
        trials=trials,
        dropped=dropped,
        reason=None,
        winners=winners,
        logits=np.log((trials + 1 + lead) / (trials + 1 - lead)),
        in_sample=in_sample,
        out_of_sample=out_of_sample,
        _sample=np.concatenate(samples, axis=2),
        _bars=bars,
    )


def _splits(blocks: int) -> Ints:
    """Each in-sample half as bits, the first block highest. Reversed, these are the complements."""
    masks = np.arange(2**blocks, dtype=np.int32)[::-1]
    return masks[np.bitwise_count(masks) == blocks // 2].astype(np.int64)


def _sharpe(score: Floats, bars: Floats) -> Floats:
    """The Sharpe ratio that a score of the kernels stands for."""
    return np.sign(score) * np.sqrt((bars - 1) / bars * np.abs(score) / (bars - np.abs(score)))
