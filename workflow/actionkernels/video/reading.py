"""Frames from a video file or a folder of numbered images: upright, 8-bit and all of one size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from actionkernels.video.sources import FrameFolder, VideoFile, VideoInfo, open_source

Frame = TypeVar("Frame")
_SEEK_BEYOND = 3.0  # seconds; over a shorter gap, decoding on is cheaper than going back to a key frame


def probe(path: str | PathLike[str]) -> VideoInfo:
    """Read the header and the first frame. Raises FileError for a file that is unreadable or visibly truncated."""
    with open_source(Path(path)) as source:
        return source.measure()


def scaled_size(width: int, height: int, max_short_side: int | None) -> tuple[int, int]:
    """The size at which frames are delivered. They are never enlarged."""
    scale = min(1.0, max_short_side / min(width, height)) if max_short_side else 1.0
    return round(width * scale), round(height * scale)


def read_frames(
    path: str | PathLike[str], max_short_side: int | None = None, frame_rate: float | None = None, colour: bool = False
) -> Iterator[np.ndarray]:
    """Yield contiguous uint8 frames: grey (height, width), or with `colour` BGR (height, width, 3).

    Without `frame_rate`, every decoded frame comes once. With it, frame i is the one nearest to i / frame_rate seconds
    after the first, so frames are dropped or repeated. A repeat is the same array again: copy before writing to one.
    """
    with open_source(Path(path)) as source:
        frames: Iterable[tuple[float, Any]] = source.timed_frames()
        if frame_rate:
            times = (index / frame_rate for index in count())
            chosen = _nearest(frames, times, 1 / source.info.frame_rate)
        else:
            chosen = (frame for _, frame in frames)
        yield from _convert(source, chosen, max_short_side, colour)


def frames_at(
    path: str | PathLike[str], times: Sequence[float], max_short_side: int | None = None, colour: bool = True
) -> list[np.ndarray]:
    """The frame nearest to each time in seconds, in the order given. A time past the end gets the last frame."""
    order = sorted(set(times))
    with open_source(Path(path)) as source:
        images = dict(zip(order, _convert(source, _seek(source, order), max_short_side, colour), strict=True))
    return [images[time] for time in times]


def _nearest(frames: Iterable[tuple[float, Frame]], times: Iterator[float], last_duration: float) -> Iterator[Frame]:
    """The nearest frame to each of the rising times, until the video ends."""
    wanted = next(times)
    held = None
    for time, frame in frames:
        # The margin sends exact ties to the earlier frame, whatever the rounding.
        while held and wanted <= (held[0] + time) / 2 + 1e-6:
            yield held[1]
            wanted = next(times)
        held = time, frame
    while held and wanted < held[0] + 0.75 * last_duration:
        yield held[1]
        wanted = next(times)


def _seek(source: VideoFile | FrameFolder, times: list[float]) -> Iterator[Any]:
    frames: Iterator[tuple[float, Any]] = source.timed_frames()
    held, ahead = next(frames), next(frames, None)
    for time in times:
        # Half a second early, because the index goes by the order of decoding, not that of display.
        target = min(time, source.info.seconds) - 0.5
        if ahead and target - ahead[0] > _SEEK_BEYOND and (later := source.frames_from(target)):
            frames = later
            held, ahead = next(frames, held), next(frames, None)
        while ahead and time > (held[0] + ahead[0]) / 2 + 1e-6:
            held, ahead = ahead, next(frames, None)
        yield held[1]


def _convert(
    source: VideoFile | FrameFolder, frames: Iterable[Any], max_short_side: int | None, colour: bool
) -> Iterator[np.ndarray]:
    width, height = scaled_size(source.info.width, source.info.height, max_short_side)
    previous = None
    for frame in frames:
        if frame is not previous:
            bgr = source.to_bgr(frame, width, height)
            image = np.ascontiguousarray(bgr) if colour else cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
            previous = frame
        yield image
