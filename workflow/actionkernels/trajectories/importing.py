"""Videos and other people's features as consecutive pieces of `Descriptors`, ready for the store."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from actionkernels.errors import FileError, blaming
from actionkernels.trajectories.descriptors import (
    Descriptors,
    byte_scale,
    first_rows_of,
    frames_of,
    from_vectors,
    to_bytes,
)
from actionkernels.trajectories.settings import TrackSettings

TEXT_ROWS_AT_ONCE = 20_000
MOST_FRAMES = 10**8  # more than a month of video


def _piece(rows: np.ndarray, first_rows: np.ndarray, settings: TrackSettings) -> Descriptors:
    scale = byte_scale(settings.channels["mbh"].stop, settings.length)
    return Descriptors(to_bytes(rows, settings.length), *scale, first_rows, settings.length)


def from_file(path: Path, content: str, extractor: str, **video_settings: Any) -> Iterator[Descriptors]:
    """`content` is that of a clip table: video, vectors or trajectories."""
    if content == "vectors":
        return iter([from_vectors(np.load(path, mmap_mode="r"))])
    if content == "trajectories":
        return from_text(path, TrackSettings())
    return from_video(path, TrackSettings(extractor), **video_settings)


def from_video(
    path: Path,
    settings: TrackSettings,
    max_short_side: int | None = None,
    frame_rate: float | None = None,
    max_per_frame: int | None = None,
    seed: int = 0,
    threads: int = 1,
) -> Iterator[Descriptors]:
    """One piece a frame, with a seeded choice of its rows if it has more than `max_per_frame`."""
    from actionkernels.trajectories.tracking import track  # slow to import, and not needed for features
    from actionkernels.video.reading import read_frames

    with blaming(path):
        for frame, rows in enumerate(track(read_frames(path, max_short_side, frame_rate), settings, threads)):
            if max_per_frame and len(rows) > max_per_frame:
                kept = np.random.default_rng([seed, frame]).choice(len(rows), max_per_frame, replace=False)
                rows = rows[np.sort(kept)]
            yield _piece(rows, np.array([0, len(rows)]), settings)


def from_text(path: Path, settings: TrackSettings) -> Iterator[Descriptors]:
    """The text rows of the original programs or of `actionkernels extract`, plain or gzipped."""
    last = np.empty((0, settings.columns), np.float32)
    frame = 0  # the first that has not been yielded; the rows that end at it may go on in the next block
    for block in _text_blocks(path, settings):
        rows = np.concatenate([last, block])
        if (np.diff(rows[:, 0], prepend=frame) < 0).any() or rows[-1, 0] > MOST_FRAMES:
            raise FileError(path, "its first column must be frame numbers that never decrease: one file, one clip")
        first_rows = first_rows_of(rows[:, 0] - frame, int(rows[-1, 0]) - frame)
        yield _piece(rows[: first_rows[-1]], first_rows, settings)
        last, frame = rows[first_rows[-1] :], int(rows[-1, 0])
    yield _piece(last, first_rows_of(last[:, 0] - frame, frames_of(last, settings.length) - frame), settings)


def _text_blocks(path: Path, settings: TrackSettings) -> Iterator[np.ndarray]:
    import pandas as pd  # slow to import, and not needed for video

    compression = "gzip" if path.suffix.lower() == ".gz" else None
    try:
        with pd.read_csv(
            path, sep=r"\s+", header=None, dtype=np.float32, chunksize=TEXT_ROWS_AT_ONCE, compression=compression
        ) as blocks:
            for block in blocks:
                rows = block.to_numpy()
                if rows.shape[1] != settings.columns:
                    raise FileError(path, f"its rows have {rows.shape[1]} values, not {settings.columns}")
                if (bad := ~np.isfinite(rows).all(axis=1)).any():
                    raise FileError(path, f"row {block.index[bad.argmax()] + 1} is incomplete or holds NaN")
                yield rows
    except pd.errors.EmptyDataError:
        return
    except FileError:
        raise
    except (ValueError, EOFError, zlib.error) as error:
        raise FileError(path, f"it is not whole rows of numbers: {str(error).strip()}") from None
