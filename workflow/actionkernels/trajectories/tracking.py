"""Frames in, rows of trajectories out, in bounded memory.

Most trajectories are rejected when they end. So a frame's histograms wait until every trajectory through it has been
judged, and are then computed for the accepted ones alone.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import cv2
import numpy as np

from actionkernels.errors import UserError
from actionkernels.trajectories.histograms import describe
from actionkernels.trajectories.motion import Frame, Motion, MotionEstimator
from actionkernels.trajectories.packing import SHORT, pack, unpack
from actionkernels.trajectories.paths import Paths
from actionkernels.trajectories.settings import TrackSettings

LAST_POSITION = 0.999  # the most that columns 7 to 9 may hold
MOST_UNPACKED = 1_000_000  # pixels in a frame whose flows wait at full precision

Pending = Callable[[], Any]  # waits for a task and gives its result
Start = Callable[..., Pending]  # starts a task: a function and its arguments


def track(
    frames: Iterable[np.ndarray],
    settings: TrackSettings,
    threads: int = 1,
    boxes: Sequence[np.ndarray] | None = None,
    on_paths: Callable[[np.ndarray], None] | None = None,
) -> Iterator[np.ndarray]:
    """Yield, for each frame, the trajectories that end in it.

    Args:
        frames: (height, width) uint8 grey images of one size. They are read at least `length` frames ahead.
        settings: what to extract.
        threads: how many to compute on. The rows do not depend on it.
        boxes: for each frame, (n, 4) left, top, right and bottom of regions that say nothing of the camera's motion.
        on_paths: called for each frame, `length` - 1 frames before its rows are yielded, with their (n, length + 1, 2)
            points.

    Yields:
        (n, settings.columns) float32 rows. Column 0 counts from the first frame given. Column 9 is zero, since it
        depends on the number of frames: see `set_time_position`.
    """
    if threads < 1:
        raise UserError(f"threads must be at least 1, not {threads}")
    frames = _checked(frames, settings.patch)
    first = next(frames, None)
    if first is None:
        return
    height, width = first.shape
    estimator = MotionEstimator(height, width, settings)
    with _workers(threads) as start:
        # The pool is drained before the tracker goes, so no task outlives the rows that it writes to.
        tracker = _Tracker(estimator, (width, height), start, on_paths)
        ahead = threads if threads > 1 else 0
        for frame, motion in _motions(chain([first], frames), estimator, boxes, start, ahead):
            yield from tracker.add(frame, motion)
            del frame, motion  # before the next are made
        yield from tracker.finish()


def set_time_position(rows: np.ndarray, frames: int, length: int, first: int = 0) -> None:
    """Fill in column 9: where the middle of each trajectory lies among `frames` frames that begin at `first`."""
    rows[:, 9] = np.clip((rows[:, 0] - first - length / 2) / frames, 0, LAST_POSITION)


def _checked(frames: Iterable[np.ndarray], patch: int) -> Iterator[np.ndarray]:
    shape = None
    for frame in frames:
        if frame.ndim != 2 or frame.dtype != np.uint8:
            raise UserError(f"frames must be grey uint8 images, not {frame.dtype} of shape {frame.shape}")
        height, width = frame.shape
        if min(height, width) < patch:
            raise UserError(f"frames of {width}x{height} pixels are smaller than the patch of {patch}x{patch}")
        shape = shape or frame.shape
        if frame.shape != shape:
            raise UserError(f"the frame size changes from {shape[1]}x{shape[0]} to {width}x{height}")
        yield frame


@contextmanager
def _workers(threads: int) -> Iterator[Start]:
    def at_once(function: Callable[..., Any], *arguments: Any) -> Pending:
        result = function(*arguments)
        return lambda: result

    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with ThreadPoolExecutor(threads) as pool:
            yield at_once if threads == 1 else lambda *task: pool.submit(*task).result
    finally:
        cv2.setNumThreads(opencv_threads)


def _motions(
    frames: Iterator[np.ndarray],
    estimator: MotionEstimator,
    boxes: Sequence[np.ndarray] | None,
    start: Start,
    ahead: int,
) -> Iterator[tuple[Frame, Motion | None]]:
    """Each frame and the motion into it, in order, with up to `ahead` more under way."""

    def pair(earlier: Pending | None, later: Pending, people: np.ndarray | None) -> tuple[Frame, Motion | None]:
        # Tasks start in order, so those that this one waits for are running or done.
        return later(), estimator.between(earlier(), later(), people) if earlier else None

    def pairs() -> Iterator[Pending]:
        earlier = None
        # Frames are prepared early too, or each pair would keep its thread waiting for its own later frame.
        for index, later in enumerate(_ahead_by(min(ahead, 1), (start(estimator.prepare, frame) for frame in frames))):
            if boxes is not None and index >= len(boxes):
                raise UserError(f"there are boxes for only {len(boxes)} frames, and the video is longer")
            handed_over = [start(pair, earlier, later, None if boxes is None else boxes[index])]
            earlier = later
            yield handed_over.pop()  # keeps no hold on the motion, which is large

    return map(operator.call, _ahead_by(ahead, pairs()))


def _ahead_by(count: int, tasks: Iterator[Pending]) -> Iterator[Pending]:
    """Each task, once `count` more have been started."""
    started = deque(islice(tasks, count))
    while True:
        started.extend(islice(tasks, 1))
        if not started:
            return
        yield started.popleft()


def _describe(image: np.ndarray, flow: np.ndarray, *rest: Any) -> None:
    describe(image, unpack(flow) if flow.dtype == SHORT else flow, *rest)


class _Tracker:
    def __init__(
        self,
        estimator: MotionEstimator,
        size: tuple[int, int],
        start: Start,
        on_paths: Callable[[np.ndarray], None] | None,
    ) -> None:
        self.on_paths = on_paths
        self.settings = estimator.settings
        self.size = np.array(size, np.float32)
        self.start = start
        self.paths = [Paths(level, self.settings, estimator.zoom) for level in estimator.levels]
        self.frames = 0  # added so far
        self.described = 0  # frames whose histograms are started
        self.images: deque[list[np.ndarray]] = deque()  # of frames not yet described
        self.own_flows: deque[list[np.ndarray]] = deque()  # out of those frames
        self.rows: deque[np.ndarray] = deque()  # for each frame that is not yet given out
        self.describing: list[Pending] = []

    def add(self, frame: Frame, motion: Motion | None) -> Iterator[np.ndarray]:
        """Take the next frame, and yield any frame's rows that are now complete."""
        is_due = self.frames >= self.settings.length
        if is_due:
            yield self._complete_rows()
        self.images.append(frame.images)
        self.rows.append(self._advance(motion) if motion else np.zeros((0, self.settings.columns), np.float32))
        if self.on_paths:
            self.on_paths(np.concatenate([paths.accepted_points(self.frames) for paths in self.paths]))
        if self.frames % self.settings.reseed == 0:
            for paths, (strength, threshold) in zip(self.paths, frame.strengths, strict=True):
                paths.seed(self.frames, strength, threshold)
        self.frames += 1
        if is_due:
            self._describe_next()

    def finish(self) -> Iterator[np.ndarray]:
        while self.own_flows:
            yield self._complete_rows()
            self._describe_next()
        yield self._complete_rows()

    def _advance(self, motion: Motion) -> np.ndarray:
        is_large = motion.own_flows[0][0].size > MOST_UNPACKED
        self.own_flows.append(list(map(pack, motion.own_flows)) if is_large else motion.own_flows)
        ended = [paths.advance(self.frames, *flows) for paths, *flows in zip(self.paths, *motion, strict=True)]
        rows = np.zeros((sum(map(len, ended)), self.settings.columns), np.float32)
        first = 0
        for paths, summaries in zip(self.paths, ended, strict=True):
            if len(summaries):
                part = rows[first : first + len(summaries)]
                part[:, : summaries.shape[1]] = summaries
                paths.aim(self.frames, part)
                first += len(summaries)
        rows[:, 7:9] = np.minimum(rows[:, 1:3] / self.size, LAST_POSITION)
        rows[:, 9] = 0
        return rows

    def _describe_next(self) -> None:
        """Start the histograms of the oldest frame that lacks them."""
        settings = self.settings
        layout = settings.patch // settings.space_cells, settings.space_cells, settings.time_cells
        for paths, image, flow in zip(self.paths, self.images.popleft(), self.own_flows.popleft(), strict=True):
            patches = paths.patches(self.described)
            if len(patches):
                self.describing.append(self.start(_describe, image, flow, patches, *layout, 1 / settings.cell_steps))
        self.described += 1

    def _complete_rows(self) -> np.ndarray:
        """The rows that end in the next frame to describe: they need the histograms of earlier frames only."""
        while self.describing:
            self.describing.pop()()
        return self.rows.popleft()
