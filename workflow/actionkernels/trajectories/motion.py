"""Everything about a frame, or a pair of frames, that does not depend on the trajectories."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from actionkernels.trajectories.camera import estimate_motion, stabilise
from actionkernels.trajectories.corners import corner_strength, strongest_corners
from actionkernels.trajectories.flow import FlowPyramid, FlowSettings, amplify
from actionkernels.trajectories.planes import FLOAT, as_plane
from actionkernels.trajectories.pyramid import byte_pyramid, pyramid_levels
from actionkernels.trajectories.settings import TrackSettings

INLIER_DISTANCE = 1.0  # full-size pixels between a background corner and where the camera's motion puts it

# `fast` refines each flow once, and works at half size where that leaves enough to see.
LEAST_SIDE_TO_HALVE = 200
LEAST_PATCH_TO_HALVE = 16
FAST_FLOW = FlowSettings(passes=1)
HALVED_FLOW = FAST_FLOW._replace(expansion_sigma=0.9, window_sigma=1.0)  # the usual widths would blur limbs away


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
    """For frames of one shape. It keeps no state, so any number of threads may share it.

    Attributes:
        zoom: the factor by which frames are shrunk before anything else.
        settings: the given ones, in shrunk pixels.
        levels: the pyramid over the shrunk frame.
    """

    def __init__(self, height: int, width: int, settings: TrackSettings) -> None:
        halve = min(height, width) >= LEAST_SIDE_TO_HALVE and settings.patch >= LEAST_PATCH_TO_HALVE
        self.zoom = zoom = 2 if halve and settings.method == "fast" else 1
        self.settings = replace(settings, patch=settings.patch // zoom, stride=math.ceil(settings.stride / zoom))
        self.levels = pyramid_levels(height // zoom, width // zoom, self.settings.patch, settings.levels)
        flow = FAST_FLOW if settings.method == "fast" else FlowSettings()
        self._pyramid = FlowPyramid(self.levels, HALVED_FLOW if zoom > 1 else flow)

    def prepare(self, frame: np.ndarray) -> Frame:
        if self.zoom > 1:
            height, width, _ = self.levels[0]
            frame = frame[: height * self.zoom, : width * self.zoom]
            frame = cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA)
        images = byte_pyramid(frame, self.levels)
        grey = as_plane(frame, FLOAT)
        return Frame(grey, images, [corner_strength(image) for image in images], list(self._pyramid.expansions(grey)))

    def between(self, earlier: Frame, later: Frame, boxes: np.ndarray | None) -> Motion:
        flows = self._pyramid.flows(earlier.expansions, later.expansions)
        if self.settings.method == "dt":
            return Motion(flows, flows)
        corners = strongest_corners(*earlier.strengths[0], None if boxes is None else boxes / self.zoom)
        camera = estimate_motion(corners, flows[0], INLIER_DISTANCE / self.zoom)
        stabilised = stabilise(earlier.grey, later.grey, camera)
        own_flows = self._pyramid.flows(earlier.expansions, self._pyramid.expansions(stabilised))
        for flow in own_flows if self.zoom > 1 else ():
            amplify(flow, self.zoom)
        return Motion(flows, own_flows)
