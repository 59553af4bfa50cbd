"""Windows and segments. Rows are in order of time, so each one is a slice of a clip's rows."""

from itertools import pairwise

import numpy as np

from actionkernels.trajectories.descriptors import Descriptors

FINEST_SEGMENTS = 8


def windows(clip: Descriptors, size: int = 30, stride: int = 15) -> list[slice]:
    """Window n has the rows whose midpoints lie in frames [n stride, n stride + size).

    There are N = max(1, ceil((frames - size) / stride) + 1), and an empty one keeps its place.
    """
    count = max(1, -((size - clip.frames) // stride) + 1)
    return [clip.rows_between(n * stride, n * stride + size) for n in range(count)]


def segments(clip: Descriptors, count: int = FINEST_SEGMENTS, first: int = 0, frames: int | None = None) -> list[slice]:
    """A row that ends at frame t is in segment floor(count (t - L + 1/2) / (frames - L)).

    `clip` may be a piece that starts at frame `first` of a clip of `frames` frames.
    """
    span = max((clip.frames if frames is None else frames) - clip.length, 0)
    doubled = 2 * np.arange(count + 1) * span + count * (2 * clip.length - 1)
    first_frames = np.clip(-(-doubled // (2 * count)) - first, 0, clip.frames)
    return [slice(start, stop) for start, stop in pairwise(clip.first_rows[first_frames].tolist())]


def merge_segments(sums: np.ndarray, count: int) -> np.ndarray:
    """Sums over S segments, along the first axis, as sums over `count` longer ones."""
    if len(sums) % count:
        raise ValueError(f"{len(sums)} segments cannot be merged into {count}")
    return sums.reshape(count, -1, *sums.shape[1:]).sum(axis=1)
