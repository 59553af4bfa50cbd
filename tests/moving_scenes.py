"""Synthetic frames whose true motion is known."""

import cv2
import numpy as np


def texture(height, width, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width), np.float32), (0, 0), 1.5)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def shifted(image, dx, dy):
    move = np.array([[1, 0, dx], [0, 1, dy]], float)
    return cv2.warpAffine(image, move, image.shape[::-1], borderMode=cv2.BORDER_REFLECT_101)


def square_corner(frame, velocity=(1.5, 0.5)):
    return 8 + velocity[0] * frame, 10 + velocity[1] * frame


def scene(frames=20, height=70, width=91, side=28, velocity=(1.5, 0.5), pan=(0, 0)):
    """A textured square that moves at `velocity` across the frame, over a background that moves at `pan`."""
    background, figure = texture(height, width), texture(height, width, seed=1)
    mask = np.zeros_like(background)
    mask[:side, :side] = 255
    images = []
    for t in range(frames):
        x, y = square_corner(t, velocity)
        covered = cv2.warpAffine(mask, np.array([[1, 0, x], [0, 1, y]], float), (width, height)) > 127
        images.append(np.where(covered, shifted(figure, x, y), shifted(background, pan[0] * t, pan[1] * t)))
    return images
