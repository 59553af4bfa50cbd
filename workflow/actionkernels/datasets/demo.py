"""Renders the synthetic demo: classes that differ only in the order of two movements, or in left and right."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from actionkernels.datasets.puppet import Pose, Puppet, backdrop
from actionkernels.video.writing import write_video

FRAME_RATE = 25
_TRACK_FRAMES = 15

# Each movement goes from rest to this pose and back.
_MOVEMENTS = {
    "wave": Pose(right_arm=1.9, right_forearm=2.7),
    "kick": Pose(left_thigh=1.2, left_shin=1.5, lean=0.15),
    "squat": Pose(lift=-0.17, left_thigh=1.0, left_shin=-0.6, right_thigh=1.0, right_shin=-0.6),
    "flap": Pose(left_arm=1.7, left_forearm=2.0, right_arm=1.7, right_forearm=2.0),
    "jump": Pose(lift=0.17, left_thigh=0.4, left_shin=0.4, right_thigh=0.4, right_shin=0.4),
    "bend": Pose(lean=-0.75),
    "reach_left": Pose(left_arm=1.5, left_forearm=1.5, lean=-0.25),
    "reach_right": Pose(right_arm=1.5, right_forearm=1.5, lean=0.25),
}
_ORDER_PAIRS = ("wave", "kick"), ("squat", "flap"), ("jump", "bend")
CLASSES = {
    **{f"{first}_then_{second}": (first, second) for pair in _ORDER_PAIRS for first, second in (pair, pair[::-1])},
    "reach_left": ("reach_left", "reach_left"),
    "reach_right": ("reach_right", "reach_right"),
}


def render_demo(
    folder: Path, seed: int = 0, groups: int = 4, clips: int = 2, height: int = 120, classes: int = len(CLASSES)
) -> None:
    """Write CLASS/GROUP/clip.mp4 for the first `classes` classes, with `clips` clips in each of `groups` groups.

    The clips of one folder share a figure and a backdrop, which say nothing about the class.
    """
    for (class_index, name), group, clip in product(enumerate(list(CLASSES)[:classes]), range(groups), range(clips)):
        scene_rng = np.random.default_rng([seed, class_index, group, 0])
        clip_rng = np.random.default_rng([seed, class_index, group, clip + 1])
        frames = _film(choreograph(clip_rng, CLASSES[name]), scene_rng, clip_rng, height)
        write_video(folder / name / f"group{group + 1}" / f"clip{clip + 1}.mp4", frames, FRAME_RATE)


def choreograph(rng: np.random.Generator, movements: tuple[str, ...]) -> list[Pose]:
    """One pose a frame.

    Only time may tell the order. So a rest as long as a trajectory follows each movement: no trajectory sees two
    movements, and none that sees the last is cut off. Trajectories begin together in the first frame, so the
    opening rest varies over that length, and the first movement finds them at any age, as the second does.
    """
    poses = [Pose()] * rng.integers(1, _TRACK_FRAMES + 1)
    for movement in movements:
        extreme = np.array(_MOVEMENTS[movement]) * rng.uniform(0.8, 1.1)
        progress = np.linspace(0, np.pi, rng.integers(18, 24))[1:-1]
        poses += [Pose(*extreme * extent) for extent in np.sin(progress) ** 2]
        poses += [Pose()] * (_TRACK_FRAMES + rng.integers(0, 3))
    return poses


def _film(
    poses: list[Pose], scene_rng: np.random.Generator, clip_rng: np.random.Generator, height: int
) -> Iterator[np.ndarray]:
    width, border = height * 4 // 3, 4
    stage = backdrop(scene_rng, width + 2 * border, height + 2 * border)
    puppet = Puppet(scene_rng, height * scene_rng.uniform(0.56, 0.66))
    hips = border + np.array((width * clip_rng.uniform(0.42, 0.58), height * clip_rng.uniform(0.57, 0.61)))

    # A hand-held camera: two slow sways along each axis.
    rates, phases = clip_rng.uniform(0.1, 0.5, (2, 2)), clip_rng.uniform(0, 2 * np.pi, (2, 2))
    previous = None
    for index, pose in enumerate(poses):
        if pose != previous:
            scene, previous = stage.copy(), pose
            puppet.draw(scene, hips, pose)
        x, y = border + 0.6 * height / 120 * np.sin(rates * index + phases).sum(axis=0)
        yield cv2.getRectSubPix(scene, (width, height), (x + (width - 1) / 2, y + (height - 1) / 2))
