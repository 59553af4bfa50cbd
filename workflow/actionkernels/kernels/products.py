"""What all kernels share: scaling to a unit diagonal, and inner products."""

from collections.abc import Callable, Sequence

import numpy as np

Clips = Sequence[np.ndarray] | np.ndarray


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, and 0 where they are 0: an empty clip or window stays a zero vector."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def l1_normalise(counts: np.ndarray) -> np.ndarray:
    counts = np.asarray(counts, np.float32)
    if (counts < 0).any():
        raise ValueError("histograms cannot have negative counts")
    return counts * inverse(counts.sum(axis=-1, keepdims=True))


def unit_diagonal(gram: np.ndarray, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> np.ndarray:
    """k(x, y) / sqrt(k(x, x) k(y, y)), in place. Give the k(x, x) and k(y, y) unless the matrix is symmetric."""
    rows, columns = (gram.diagonal().copy() if own is None else own for own in (rows, columns))
    gram *= inverse(np.sqrt(rows))[:, None]
    gram *= inverse(np.sqrt(columns))
    return gram


def cosine(embed: Callable[[np.ndarray], np.ndarray], X: Clips, Y: Clips | None) -> np.ndarray:
    """The unit-diagonal Gram matrix of a kernel that is the inner product of `embed(clip)`."""

    def unit_vectors(clips: Clips) -> np.ndarray:
        vectors = np.empty((len(clips), embed(clips[0]).size), np.float32)
        for vector, clip in zip(vectors, clips, strict=True):
            vector[:] = embed(clip).ravel()
            vector /= np.sqrt(vector @ vector) or 1
        return vectors

    left = unit_vectors(X)
    return left @ (left if Y is None else unit_vectors(Y)).T


def rbf(gram: np.ndarray, train: np.ndarray) -> np.ndarray:
    """exp(-|x - y|^2 / A) from inner products, where A is the mean squared distance between training clips."""
    distances = np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0)
    width = distances[np.ix_(train, train)].sum(dtype=float) / max(len(train) * (len(train) - 1), 1)
    return np.exp(distances / np.float32(-width or -1))
