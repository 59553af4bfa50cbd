"""The demo's actor: a jointed figure cut from textured cloth, and the backdrops that it stands before."""

from typing import NamedTuple

import cv2
import numpy as np


class Pose(NamedTuple):
    """Offsets from standing at rest. Angles are in radians, and positive ones swing a limb away from the body."""

    lean: float = 0.0
    left_arm: float = 0.0
    left_forearm: float = 0.0
    right_arm: float = 0.0
    right_forearm: float = 0.0
    left_thigh: float = 0.0
    left_shin: float = 0.0
    right_thigh: float = 0.0
    right_shin: float = 0.0


# Length and width, in body heights.
_PARTS = {
    "torso": (0.34, 0.22),
    "head": (0.17, 0.15),
    "arm": (0.19, 0.11),
    "forearm": (0.2, 0.1),
    "thigh": (0.24, 0.13),
    "shin": (0.24, 0.12),
}
_MARGIN = 2


def texture(rng: np.random.Generator, width: int, height: int, grain: float, contrast: float) -> np.ndarray:
    """Blotches about `grain` pixels across around a random colour, as float32 BGR."""
    noise = rng.normal(0, contrast, (int(height / grain) + 2, int(width / grain) + 2)).astype(np.float32)
    blotches = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return blotches[..., None] + rng.uniform(60, 195, 3).astype(np.float32)


def backdrop(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """A wall with a few panels on it, above a floor."""
    unit = height / 120
    image = texture(rng, width, height, rng.uniform(4, 12) * unit, rng.uniform(8, 18))
    for _ in range(rng.integers(3, 7)):
        left, top = rng.integers(0, width - 8), rng.integers(0, height // 2)
        panel = image[top : top + rng.integers(height // 8, height // 2), left : left + rng.integers(8, width // 3)]
        panel[:] = texture(rng, panel.shape[1], panel.shape[0], rng.uniform(3, 8) * unit, 14)
    floor = image[int(height * rng.uniform(0.65, 0.8)) :]
    floor[:] = texture(rng, width, len(floor), 4 * unit, 14)
    return image.clip(0, 255).astype(np.uint8)


class Puppet:
    def __init__(self, rng: np.random.Generator, height: float) -> None:
        self._height = height
        self._sprites = {part: self._cut(rng, *size) for part, size in _PARTS.items()}

    def _cut(self, rng: np.random.Generator, length: float, width: float) -> tuple[np.ndarray, np.ndarray]:
        """The colours and opacity of a part that hangs straight down, with rounded ends."""
        length, radius = length * self._height, width * self._height / 2
        overhang = min(radius, 0.04 * self._height)
        rows, columns = int(length + 2 * overhang) + 2 * _MARGIN, int(2 * radius) + 2 * _MARGIN
        y, x = np.ogrid[:rows, :columns]
        beyond = np.maximum(0, np.abs(y - (rows - 1) / 2) - (length / 2 + overhang - radius))
        opacity = (radius + 0.5 - np.hypot(x - (columns - 1) / 2, beyond)).clip(0, 1).astype(np.float32)
        return texture(rng, columns, rows, self._height / 28, 50).clip(0, 255).astype(np.uint8), opacity

    def draw(self, image: np.ndarray, hips: np.ndarray, pose: Pose) -> None:
        """Paint the figure over a BGR image. Left and right are the viewer's."""
        legs = (-1, pose.left_thigh, pose.left_shin), (1, pose.right_thigh, pose.right_shin)
        for side, thigh, shin in legs:
            knee = self._paint(image, "thigh", hips + np.array((side * 0.055 * self._height, 0)), side * (0.12 + thigh))
            self._paint(image, "shin", knee, side * (0.08 + shin))
        neck = self._paint(image, "torso", hips, np.pi - pose.lean)
        self._paint(image, "head", neck + 0.1 * (neck - hips), np.pi - pose.lean)
        across = 0.12 * self._height * np.array((np.cos(pose.lean), np.sin(pose.lean)))
        arms = (-1, pose.left_arm, pose.left_forearm), (1, pose.right_arm, pose.right_forearm)
        for side, arm, forearm in arms:
            elbow = self._paint(image, "arm", neck + side * across, side * (0.75 + arm) - pose.lean)
            self._paint(image, "forearm", elbow, side * (1.2 + forearm) - pose.lean)

    def _paint(self, image: np.ndarray, part: str, joint: np.ndarray, angle: float) -> np.ndarray:
        """Paint a part from its joint, turned from straight down towards the right, and return its other end."""
        colours, opacity = self._sprites[part]
        end = joint + _PARTS[part][0] * self._height * np.array((np.sin(angle), np.cos(angle)))
        middle, reach = (joint + end) / 2, len(opacity) // 2 + _MARGIN
        left, top = np.maximum(0, middle.astype(int) - reach)
        patch = image[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
        if patch.size:
            centre = (opacity.shape[1] - 1) / 2, (opacity.shape[0] - 1) / 2
            placement = cv2.getRotationMatrix2D(centre, np.degrees(angle), 1)
            placement[:, 2] += middle - (left, top) - centre
            size = patch.shape[1], patch.shape[0]
            cover = cv2.warpAffine(opacity, placement, size)
            patch[:] = cv2.blendLinear(cv2.warpAffine(colours, placement, size), patch, cover, 1 - cover)
        return end
