"""Rows on their way out: as the original programs' text, or streamed into a NumPy file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from actionkernels.compiling import compiled, inline
from actionkernels.files import atomic_path
from actionkernels.trajectories.settings import HEADER_COLUMNS, TrackSettings
from actionkernels.trajectories.tracking import set_time_position

CHUNK_BYTES = 1 << 21
WIDEST_VALUE = 24  # characters, with its sign, point and tab
TAB, NEWLINE, MINUS, POINT, ZERO = b"\t\n-.0"


def text_writer(
    stream: BinaryIO, settings: TrackSettings, first_frame: int, frames: int
) -> Callable[[np.ndarray], None]:
    """A function that fills in column 9 of rows and prints them.

    A tab follows each value. The frame is an integer; histograms have seven decimals and the rest six.
    """
    chunk = max(1, CHUNK_BYTES // (WIDEST_VALUE * settings.columns))

    def write(rows: np.ndarray) -> None:
        set_time_position(rows, max(frames, 1), settings.length, first_frame)
        for start in range(0, len(rows), chunk):
            stream.write(_format(rows[start : start + chunk], HEADER_COLUMNS + settings.channels["hog"].start).data)

    return write


@compiled
def _format(rows: np.ndarray, first_histogram: int) -> np.ndarray:
    text = np.empty(rows.size * WIDEST_VALUE, np.uint8)
    end = 0
    for row in rows:
        end = _put(text, end, row[0], 0, 1)
        for column in range(1, first_histogram):
            end = _put(text, end, row[column], 6, 10**6)
        for column in range(first_histogram, len(row)):
            end = _put(text, end, row[column], 7, 10**7)
        text[end] = NEWLINE
        end += 1
    return text[:end]


@inline
def _put(text: np.ndarray, at: int, value: float, decimals: int, unit: int) -> int:
    """As printf's %.Nf and a tab. A float32 times 10^7 is exact in float64, so the rounding is printf's too."""
    if np.signbit(value):
        text[at] = MINUS
        at += 1
    scaled = np.uint64(np.rint(abs(np.float64(value)) * unit))
    whole = scaled // np.uint64(unit)
    digits, rest = 1, whole
    while rest >= 10:
        digits, rest = digits + 1, rest // np.uint64(10)
    at = _put_digits(text, at, whole, digits)
    if decimals:
        text[np.uintp(at)] = POINT
        at = _put_digits(text, at + 1, np.uint32(scaled - whole * np.uint64(unit)), decimals)
    text[np.uintp(at)] = TAB
    return at + 1


@inline
def _put_digits(text: np.ndarray, at: int, number: int, digits: int) -> int:
    rest = np.uint64(number)
    for place in range(digits):
        text[np.uintp(at + digits - 1 - place)] = np.uint64(ZERO) + rest % np.uint64(10)
        rest //= np.uint64(10)
    return at + digits


@contextmanager
def npy_writer(
    path: Path, settings: TrackSettings, first_frame: int, expected_frames: int
) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function to call with each frame's rows. The file appears, with column 9 filled in, on success.

    A wrong `expected_frames` costs a second pass over the file, nothing else.
    """
    frames = count = 0

    def write(rows: np.ndarray) -> None:
        nonlocal frames, count
        set_time_position(rows, max(expected_frames, 1), settings.length, first_frame)
        stream.write(rows.data)
        frames, count = frames + 1, count + len(rows)

    def write_header() -> None:
        # NumPy leaves room in the header for the number of rows to grow.
        stream.seek(0)
        layout = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (count, settings.columns)}
        np.lib.format.write_array_header_1_0(stream, layout)

    with atomic_path(path) as partial, partial.open("w+b") as stream:
        write_header()
        yield write
        write_header()
        chunk = np.empty((max(1, CHUNK_BYTES // (4 * settings.columns)), settings.columns), np.float32)
        while frames != expected_frames and (size := stream.readinto(chunk.data)):
            rows = chunk[: size // chunk.strides[0]]
            set_time_position(rows, frames, settings.length, first_frame)
            stream.seek(-size, 1)
            stream.write(rows.data)
