"""Trajectories drawn on the frames that they pass through."""

from collections import deque

import cv2
import numpy as np

TRAIL_COLOUR, POINT_COLOUR = (80, 255, 80), (60, 60, 255)  # blue, green, red
FRACTION_BITS = 4


class Overlay:
    """Give `add` to `track` as `on_paths`, and call `draw` on each frame once its rows have been yielded."""

    def __init__(self) -> None:
        self._ending: deque[np.ndarray] = deque()  # the paths that end in the next frame to draw, the one after, ...

    def add(self, paths: np.ndarray) -> None:
        self._ending.append(np.rint(paths * 2**FRACTION_BITS).astype(np.int32))

    def draw(self, frame: np.ndarray) -> np.ndarray:
        """A copy of a BGR frame with each trajectory up to its point in this frame."""
        frame = frame.copy()
        thickness = 1 + min(frame.shape[:2]) // 720
        trails = [paths[:, : max(paths.shape[1] - ahead, 0)] for ahead, paths in enumerate(self._ending)]
        trails = [paths for paths in trails if paths.size]
        for paths in trails:
            cv2.polylines(frame, list(paths), False, TRAIL_COLOUR, thickness, cv2.LINE_AA, FRACTION_BITS)
        for paths in trails:
            dots = paths[:, [-1, -1]].copy()
            cv2.polylines(frame, list(dots), False, POINT_COLOUR, thickness + 1, cv2.LINE_8, FRACTION_BITS)
        self._ending.popleft()
        return frame
