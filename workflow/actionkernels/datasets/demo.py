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
_ACT_FRAMES = 3 * _TRACK_FRAMES

# Each movement goes from rest to this pose, halfway back, out again and back to rest.
_MOVEMENTS = {
    "wave": Pose(right_arm=1.1, right_forearm=1.5),
    "kick": Pose(left_thigh=0.7, left_shin=0.9),
    "flap": Pose(left_arm=0.9, left_forearm=1.1, right_arm=0.9, right_forearm=1.1),
    "straddle": Pose(left_thigh=0.4, left_shin=0.55, right_thigh=0.4, right_shin=0.55),
    "bend": Pose(lean=-0.55),
    "step": Pose(right_thigh=0.8, right_shin=0.1),
    "reach_left": Pose(left_arm=0.7, left_forearm=0.7, lean=-0.25),
    "reach_right": Pose(right_arm=0.7, right_forearm=0.7, lean=0.25),
}
# The two of a pair move different parts of the body. Trajectories on a part that has not moved yet are all of one age,
# so a histogram could tell a part's first movement from its second.
_ORDER_PAIRS = ("wave", "kick"), ("flap", "straddle"), ("bend", "step")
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
    for (number, name), group, clip in product(enumerate(list(CLASSES)[:classes]), range(groups), range(clips)):
        scene_rng = np.random.default_rng([seed, number, group, 0])
        clip_rng = np.random.default_rng([seed, number, group, clip + 1])
        frames = _film(choreograph(clip_rng, CLASSES[name]), scene_rng, clip_rng, height)
        write_video(folder / name / f"group{group + 1}" / f"clip{clip + 1}.mp4", frames, FRAME_RATE)


def choreograph(rng: np.random.Generator, movements: tuple[str, str]) -> list[Pose]:
    """One pose a frame, for two acts of one movement each.

    Only time may tell the order, so a movement must give the same trajectories in either act. Those on a still
    figure start together, every 15 frames, and an act is a multiple of that. It ends in a rest that long, so that no
    trajectory sees both movements and none is cut off. The camera sways alike in both.
    """
    poses = []
    for movement in movements:
        extreme = np.array(_MOVEMENTS[movement]) * rng.uniform(0.75, 1.4)
        frames = rng.integers(22, 27)
        progress = np.linspace(0, np.pi, frames + 2)[1:-1]
        extents = np.zeros(_ACT_FRAMES)
        start = rng.integers(1, _ACT_FRAMES - _TRACK_FRAMES - frames + 1)
        extents[start : start + frames] = 0.55 * np.sin(progress) ** 2 + 0.7 * np.sin(2 * progress) ** 2
        poses += [Pose(*extreme * extent) for extent in extents]
    return [*poses, Pose()]


def _film(
    poses: list[Pose], scene_rng: np.random.Generator, clip_rng: np.random.Generator, height: int
) -> Iterator[np.ndarray]:
    width, border = height * 4 // 3, 4
    stage = backdrop(scene_rng, width + 2 * border, height + 2 * border)
    puppet = Puppet(scene_rng, height * scene_rng.uniform(0.72, 0.78))
    hips = border + np.array((width * clip_rng.uniform(0.42, 0.58), height * clip_rng.uniform(0.55, 0.58)))

    # A hand-held camera: two slow sways along each axis.
    rates, phases = 2 * np.pi / _ACT_FRAMES * clip_rng.integers(1, 4, (2, 2)), clip_rng.uniform(0, 2 * np.pi, (2, 2))
    previous = None
    for index, pose in enumerate(poses):
        if pose != previous:
            scene, previous = stage.copy(), pose
            puppet.draw(scene, hips, pose)
        x, y = border + 0.6 * height / 120 * np.sin(rates * index + phases).sum(axis=0)
        yield cv2.getRectSubPix(scene, (width, height), (x + (width - 1) / 2, y + (height - 1) / 2))
