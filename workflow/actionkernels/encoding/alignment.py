"""SLPSK's supervised map: eq. 23-25 of the sequence-kernel paper, for many classes at once.

A class's mixture differs from the background mixture only in its means, by delta_k standard deviations. So with
z = (x - mu_k) / sigma_k its log density is the background's plus z . delta_k - |delta_k|^2 / 2, and one product
gives that for every class. It is worked out only for each descriptor's few likeliest background components.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky

from actionkernels.compiling import vectorised
from actionkernels.encoding.assignments import NEGLIGIBLE_LOG_RATIO
from actionkernels.encoding.codebook import largest
from actionkernels.encoding.mixture import Mixture
from actionkernels.encoding.timing import merge_segments, segments
from actionkernels.parallel import spans
from actionkernels.trajectories.descriptors import Descriptors

RIDGE = 1e-6  # of the correlation matrix's mean diagonal
ROWS_AT_ONCE = 8192  # enough that each component's rows make a worthwhile product
GATHERED_ROWS = 96
WIDEST_GAP = 30  # in log density, from the likeliest component
RULED_OUT = -1e6
NEGLIGIBLE = float(np.exp(NEGLIGIBLE_LOG_RATIO))


class Candidates(NamedTuple):
    """Each descriptor's likeliest background components, and their log densities relative to the best."""

    words: np.ndarray  # (n, F) uint16
    gaps: np.ndarray  # (n, F) float32


def find_candidates(log_joint: np.ndarray, count: int) -> Candidates:
    """Unless `count` takes in every component, those too unlikely for adaptation to rescue are ruled out too."""
    words, values = largest(log_joint, min(count, log_joint.shape[1]))
    gaps = values - values[:, :1]
    if count < log_joint.shape[1]:
        gaps[gaps < -WIDEST_GAP] = RULED_OUT
    return Candidates(words.astype(np.uint16), gaps)


def adapt_means(counts: np.ndarray, first_moments: np.ndarray, relevance: float) -> np.ndarray:
    """MAP shifts of the means in standard deviations, (..., K, d), from (..., K) counts and sums of gamma z."""
    return (first_moments / (counts[..., None] + relevance)).astype(np.float32)


class Aligner:
    """Maps clips through every class's 2K components, and gathers the training clips' correlation matrices."""

    def __init__(self, mixture: Mixture, shifts: np.ndarray, segment_count: int) -> None:
        """`shifts` is (classes, K, d), from `adapt_means`."""
        self.mixture = mixture
        self.shifts = np.ascontiguousarray(shifts.transpose(1, 2, 0))
        self.penalties = np.square(self.shifts).sum(axis=1) / 2
        words, _, classes = self.shifts.shape
        # Classes lie innermost, so that one descriptor's update is a few runs of contiguous memory.
        self.correlations = np.zeros((segment_count, 2 * words, 2 * words, classes))
        self.training_rows = np.zeros(segment_count)

    def align(self, clip: Descriptors, candidates: Candidates, trains: bool) -> tuple[np.ndarray, np.ndarray]:
        """A clip's (segments, 2K, classes) sums of alignment vectors, and its (segments,) numbers of rows."""
        parts = segments(clip, len(self.correlations))
        sizes = np.array([part.stop - part.start for part in parts])
        segment_of = np.repeat(np.arange(len(parts)), sizes)
        sums = np.zeros((len(parts), *self.correlations.shape[2:]), np.float32)
        scales = self.mixture.inverse_deviations
        for rows in spans(len(clip), ROWS_AT_ONCE):
            words, gaps = candidates.words[rows], candidates.gaps[rows]
            scored = np.flatnonzero(gaps > RULED_OUT)
            order = scored[np.argsort(words.ravel()[scored], kind="stable")]
            decoding = clip.codes[rows], clip.step, clip.offset, self.mixture.means, scales
            logits = _class_logits(*decoding, words, gaps, order, self.shifts, self.penalties)
            densities = np.exp(logits, out=logits)
            _add_alignments(densities, words, np.exp(gaps), segment_of[rows], sums, self.correlations, trains)
        self.training_rows += sizes * trains
        return sums, sizes

    def correlation_sums(self, class_index: int) -> np.ndarray:
        """(segments, 2K, 2K) lower triangles of R_n^T R_n."""
        return np.ascontiguousarray(self.correlations[..., class_index])


def whiten(
    sums: np.ndarray, sizes: np.ndarray, correlation_sums: np.ndarray, training_rows: np.ndarray, count: int
) -> np.ndarray:
    """One class's (clips, count * 2K) vectors whose inner products are SLPSK on `count` segments.

    `sums` is (segments, clips, 2K) and `sizes` (segments, clips); finer segments are merged.
    """
    sums, sizes, correlation_sums, training_rows = (
        merge_segments(part, count) for part in (sums, sizes, correlation_sums, training_rows)
    )
    _, clips, width = sums.shape
    vectors = np.zeros((clips, count, width), np.float32)
    for segment in np.flatnonzero(training_rows):
        correlation = correlation_sums[segment] / training_rows[segment]
        correlation.flat[:: width + 1] += RIDGE * np.trace(correlation) / width
        factor = cholesky(correlation.T, overwrite_a=True, check_finite=False).astype(np.float32)
        means = sums[segment] / np.maximum(sizes[segment], 1)[:, None].astype(np.float32)
        vectors[:, segment] = blas.strsm(1.0, factor, means.T, trans_a=True, overwrite_b=True).T
    return vectors.reshape(clips, -1)


def mean_length(vectors: np.ndarray) -> np.float32:
    """Dividing (clips, D) vectors by this gives their Gram matrix a mean diagonal of 1."""
    return np.sqrt(np.einsum("nd,nd->n", vectors, vectors).mean())


@vectorised
def _class_logits(
    codes: np.ndarray,
    step: np.ndarray,
    offset: np.ndarray,
    means: np.ndarray,
    inverse_deviations: np.ndarray,
    words: np.ndarray,
    gaps: np.ndarray,
    order: np.ndarray,
    shifts: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:
    """(n, F + 1, classes) log densities of the adapted candidates, then of the best background one, less their max."""
    few, width, classes = words.shape[1], len(step), shifts.shape[2]
    logits = np.full((len(words), few + 1, classes), RULED_OUT, np.float32)
    logits[:, few] = 0
    flat_words = words.ravel()
    z = np.empty((GATHERED_ROWS, width), np.float32)
    first = 0
    while first < len(order):
        word, count = flat_words[order[first]], 0
        while count < GATHERED_ROWS and first + count < len(order) and flat_words[order[first + count]] == word:
            source = codes[order[first + count] // few]
            for column in range(width):
                value = np.float32(source[column]) * step[column] + offset[column]
                z[count, column] = (value - means[word, column]) * inverse_deviations[word, column]
            count += 1
        products = np.dot(z[:count], shifts[word])
        for index in range(count):
            row, place = divmod(order[first + index], few)
            for label in range(classes):
                logits[row, place, label] = gaps[row, place] + products[index, label] - penalties[word, label]
        first += count
    peak = np.empty(classes, np.float32)
    lowest = np.float32(2 * NEGLIGIBLE_LOG_RATIO)  # denormal numbers are slow
    for block in logits:
        peak[:] = 0
        for place in range(few):
            for label in range(classes):
                peak[label] = max(peak[label], block[place, label])
        for place in range(few + 1):
            for label in range(classes):
                block[place, label] = max(block[place, label] - peak[label], lowest)
    return logits


@vectorised
def _add_alignments(
    densities: np.ndarray,
    words: np.ndarray,
    background: np.ndarray,
    segment_of: np.ndarray,
    sums: np.ndarray,
    correlations: np.ndarray,
    trains: bool,
) -> None:
    few, classes, half = words.shape[1], densities.shape[2], sums.shape[1] // 2
    alignment = np.empty((2 * few, classes), np.float32)
    slots = np.empty(2 * few, np.uint32)
    total = np.empty(classes, np.float32)
    for row in range(len(words)):
        segment, kept = segment_of[row], 0
        total[:] = 0
        for place in range(few):
            for label in range(classes):
                total[label] += densities[row, place, label] + densities[row, few, label] * background[row, place]
        for place in range(2 * few):
            adapted = place < few
            factor = np.float32(1) if adapted else background[row, place - few]
            if factor < NEGLIGIBLE:
                break  # background candidates come last, in falling order
            source, mass = densities[row, min(place, few)], np.float32(0)
            for label in range(classes):
                alignment[kept, label] = source[label] * factor / total[label]
                mass += alignment[kept, label]
            slots[kept] = words[row, place] if adapted else half + words[row, place - few]
            kept += 1 if mass > NEGLIGIBLE else 0
        for first in range(kept):
            target = sums[segment, slots[first]]
            for label in range(classes):
                target[label] += alignment[first, label]
            for second in range(first + 1 if trains else 0):
                pair = correlations[segment, max(slots[first], slots[second]), min(slots[first], slots[second])]
                for label in range(classes):
                    pair[label] += np.float64(alignment[first, label]) * alignment[second, label]
