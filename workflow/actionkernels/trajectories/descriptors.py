"""A clip as every later stage sees it: vectors in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from actionkernels.trajectories.settings import HEADER_COLUMNS

POSITION_COLUMNS = slice(7, 9)


@dataclass(frozen=True)
class Descriptors:
    """Row i stands for `codes[i, :d] * step + offset`. Trajectories have two more columns: x and y in 255ths."""

    codes: np.ndarray  # (n, d) float32, or (n, d + 2) uint8
    offset: np.ndarray  # (d,)
    step: np.ndarray  # (d,)
    first_rows: np.ndarray  # (frames + 1,): the rows that end at frame t are first_rows[t]:first_rows[t + 1]
    length: int  # steps in a trajectory; 0 for vectors that describe one frame

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def frames(self) -> int:
        return len(self.first_rows) - 1

    @property
    def width(self) -> int:
        return len(self.step)

    @property
    def rounding_noise(self) -> np.ndarray:
        """(d,) variance that storing added to each value."""
        return self.step**2 / 12 * (self.codes.dtype == np.uint8)

    def values(self, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        values = self.codes[rows, : self.width].astype(np.float32)
        values *= self.step
        values += self.offset
        return values

    def positions(self, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Mean x and y of each trajectory, as shares of the frame."""
        return self.codes[rows, self.width :] / np.float32(255)

    def frames_around(self, start: int, stop: int) -> tuple[int, int]:
        """The frames touched by trajectories whose midpoints lie in frames [start, stop)."""
        last = min(stop + (self.length + 1) // 2, self.frames)
        return min(max(start - self.length // 2, 0), last), last

    def rows_between(self, start: int, stop: int) -> slice:
        """The rows whose midpoints lie in frames [start, stop)."""
        first, last = self.frames_around(start, stop)
        return slice(int(self.first_rows[min(first + self.length, last)]), int(self.first_rows[last]))

    def between(self, start: int, stop: int) -> Self:
        """Those rows as a clip of their own."""
        first, last = self.frames_around(start, stop)
        rows = self.rows_between(start, stop)
        first_rows = np.maximum(self.first_rows[first : last + 1] - rows.start, 0)
        return replace(self, codes=self.codes[rows], first_rows=first_rows)


def join(pieces: Sequence[Descriptors]) -> Descriptors:
    """Consecutive stretches of one recording as one."""
    first_rows = np.cumsum(np.concatenate([[0], *(np.diff(piece.first_rows) for piece in pieces)]))
    return replace(pieces[0], codes=np.concatenate([piece.codes for piece in pieces]), first_rows=first_rows)


def first_rows_of(end_frames: np.ndarray, frames: int) -> np.ndarray:
    return np.searchsorted(end_frames, np.arange(frames + 1))


def from_vectors(vectors: np.ndarray) -> Descriptors:
    """One vector a frame, such as a pose or a network's output."""
    frames, width = vectors.shape
    codes = np.ascontiguousarray(vectors, np.float32)
    return Descriptors(codes, np.zeros(width, np.float32), np.ones(width, np.float32), np.arange(frames + 1), 0)


def byte_scale(width: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Offset and step for one byte a value: the shape lies in [-1, 1], with 0 exact, and histograms in [0, 1]."""
    is_shape = np.arange(width) < 2 * length
    return np.where(is_shape, -1, 0).astype(np.float32), np.where(is_shape, 1 / 127, 1 / 255).astype(np.float32)


def to_bytes(rows: np.ndarray, length: int) -> np.ndarray:
    """The extractor's rows as `Descriptors.codes`."""
    offset, step = byte_scale(rows.shape[1] - HEADER_COLUMNS, length)
    scaled = np.concatenate([(rows[:, HEADER_COLUMNS:] - offset) / step, rows[:, POSITION_COLUMNS] * 255], axis=1)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def frames_of(rows: np.ndarray, length: int) -> int:
    """A clip's frame count, recovered from its last row: column 9 is (t - L/2) / frames, capped at 0.999."""
    if not len(rows):
        return 0
    end_frame, share = float(rows[-1, 0]), float(rows[-1, 9])
    return max(int(end_frame) + 1, round((end_frame - length / 2) / share) if 0 < share < 0.9989 else 0)


def from_rows(rows: np.ndarray, length: int = 15) -> Descriptors:
    """The extractor's rows, rounded as the store rounds them."""
    offset, step = byte_scale(rows.shape[1] - HEADER_COLUMNS, length)
    return Descriptors(to_bytes(rows, length), offset, step, first_rows_of(rows[:, 0], frames_of(rows, length)), length)
