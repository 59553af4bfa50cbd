"""Everything about a frame, or a pair of frames, that does not depend on the trajectories."""

from typing import NamedTuple

import numpy as np

from actionkernels.trajectories.camera import estimate_motion, stabilise
from actionkernels.trajectories.corners import corner_strength, strongest_corners
from actionkernels.trajectories.flow import FlowPyramid
from actionkernels.trajectories.planes import FLOAT, as_plane
from actionkernels.trajectories.pyramid import Level, byte_pyramid


class Frame(NamedTuple):
    grey: np.ndarray
    images: list[np.ndarray]
    strengths: list[tuple[np.ndarray, float]]  # corner strength, and the least that is usable
    expansions: list[np.ndarray]


class Motion(NamedTuple):
    """Each level's flow into a frame: as it is seen, and as it is described."""

    flows: list[np.ndarray]
    own_flows: list[np.ndarray]


class MotionEstimator:
    """Keeps no state, so any number of threads may share one."""

    def __init__(self, levels: list[Level], method: str) -> None:
        self.levels = levels
        self.method = method
        self._pyramid = FlowPyramid(levels)

    def prepare(self, frame: np.ndarray) -> Frame:
        images = byte_pyramid(frame, self.levels)
        grey = as_plane(frame, FLOAT)
        return Frame(grey, images, [corner_strength(image) for image in images], list(self._pyramid.expansions(grey)))

    def between(self, earlier: Frame, later: Frame, boxes: np.ndarray | None) -> Motion:
        flows = self._pyramid.flows(earlier.expansions, later.expansions)
        if self.method == "dt":
            return Motion(flows, flows)
        camera = estimate_motion(strongest_corners(*earlier.strengths[0], boxes), flows[0])
        stabilised = stabilise(earlier.grey, later.grey, camera)
        return Motion(flows, self._pyramid.flows(earlier.expansions, self._pyramid.expansions(stabilised)))
