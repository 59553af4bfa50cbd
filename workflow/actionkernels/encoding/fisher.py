"""Fisher vectors: eq. 4-6 of the sequence-kernel paper."""

import numpy as np

from actionkernels.compiling import vectorised
from actionkernels.encoding.assignments import Assignments
from actionkernels.encoding.codebook import ROWS_AT_ONCE
from actionkernels.encoding.mixture import Mixture
from actionkernels.parallel import spans
from actionkernels.trajectories.descriptors import Descriptors


def clip_moments(clip: Descriptors, rows: slice, posteriors: Assignments, mixture: Mixture) -> np.ndarray:
    """The (K, 2, d) sums of `Mixture.add_moments` over some of a clip's rows. They add up over time."""
    moments = mixture.zero_moments()
    for piece in spans(rows.stop, ROWS_AT_ONCE, rows.start):
        mixture.add_moments(clip.values(piece), posteriors.rows(piece), moments)
    return moments


def gradients(moments: np.ndarray, mixture: Mixture) -> np.ndarray:
    """T times the plain Fisher vector of T rows: u_k = moments[k, 0] / sqrt(w_k), v_k = moments[k, 1] / sqrt(2 w_k)."""
    return moments / np.sqrt(mixture.weights[:, None, None] * np.array([[1], [2]], np.float32))


def fisher_vector(moments: np.ndarray, mixture: Mixture) -> np.ndarray:
    """The (K, 2d) rows [u_k, v_k] after a signed square root and L2 normalisation; zero if there were no rows."""
    vector = gradients(moments, mixture).reshape(len(moments), -1)
    _root_and_normalise(vector)
    return vector


@vectorised
def _root_and_normalise(vector: np.ndarray) -> None:
    squared_norm = 0.0
    for row in vector:
        total = np.float32(0)
        for column in range(len(row)):
            total += abs(row[column])
        squared_norm += float(total)
    scale = np.float32(1 / np.sqrt(squared_norm) if squared_norm else 0)
    for row in vector:
        for column in range(len(row)):
            root = np.sqrt(abs(row[column])) * scale
            row[column] = -root if row[column] < 0 else root
