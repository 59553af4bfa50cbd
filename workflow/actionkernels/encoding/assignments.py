"""Which words each descriptor belongs to, and how much. Posteriors are nearly hard, so they are kept sparse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

NEGLIGIBLE_LOG_RATIO = -16.0  # a posterior this far under a row's largest is below float32's resolution of their sum


class Assignments(NamedTuple):
    """Row i gives `weights[j]` to `words[j]`, for j in starts[i]:starts[i + 1]."""

    starts: np.ndarray
    words: np.ndarray
    weights: np.ndarray

    def rows(self, rows: slice) -> "Assignments":
        return self._replace(starts=self.starts[rows.start : rows.stop + 1])

    def counts(self, words: int) -> np.ndarray:
        """The (K,) histogram: eq. 3 of the sequence-kernel paper."""
        entries = slice(self.starts[0], self.starts[-1])
        return np.bincount(self.words[entries], self.weights[entries], words).astype(np.float32)

    def histograms(self, parts: Sequence[slice], words: int) -> np.ndarray:
        """(parts, K) counts."""
        return np.array([self.rows(rows).counts(words) for rows in parts])


def hard(words: np.ndarray) -> Assignments:
    return Assignments(np.arange(len(words) + 1), words.astype(np.int32), np.ones(len(words), np.float32))


def concatenate(pieces: Sequence[Assignments]) -> Assignments:
    pieces = [hard(np.empty(0)), *pieces]
    sizes = np.concatenate([[0], *(np.diff(piece.starts) for piece in pieces)])
    words = np.concatenate([piece.words for piece in pieces])
    return Assignments(np.cumsum(sizes), words, np.concatenate([piece.weights for piece in pieces]))


def softmax(log_joint: np.ndarray) -> tuple[Assignments, float]:
    """Posteriors from (n, K) log joint densities by log-sum-exp, and the rows' total log-likelihood."""
    peaks = log_joint.max(axis=1)
    entries = np.flatnonzero(log_joint >= (peaks + np.float32(NEGLIGIBLE_LOG_RATIO))[:, None])
    starts, words, weights, log_likelihood = _normalise(log_joint, peaks, entries)
    return Assignments(starts, words, weights), log_likelihood


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _normalise(
    log_joint: np.ndarray, peaks: np.ndarray, entries: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    rows, width = log_joint.shape
    starts = np.zeros(rows + 1, np.int64)
    words = np.empty(len(entries), np.int32)
    weights = np.empty(len(entries), np.float32)
    log_likelihood = 0.0
    entry = 0
    for row in range(rows):
        total = np.float32(0)
        while entry < len(entries) and entries[entry] < (row + 1) * width:
            words[entry] = entries[entry] - row * width
            weights[entry] = np.exp(log_joint[row, words[entry]] - peaks[row])
            total += weights[entry]
            entry += 1
        for own in range(starts[row], entry):
            weights[own] /= total
        starts[row + 1] = entry
        log_likelihood += peaks[row] + np.log(total)
    return starts, words, weights, log_likelihood
