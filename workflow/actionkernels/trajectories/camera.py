"""The camera's motion between two frames, as a homography, and its removal.

A camera motion is eight numbers m: the point (x, y) goes to
((1 + m0) x + m1 y + m2, m3 x + (1 + m4) y + m5) / (m6 x + m7 y + 1). Zeros mean a still camera.
"""

import numpy as np

from actionkernels.trajectories.compiling import helper, inline, kernel
from actionkernels.trajectories.planes import FLOAT, new_planes, sample_row
from actionkernels.trajectories.vectors import (
    LANES,
    Vector,
    count_from,
    lane_sum,
    load,
    repeat,
    rint,
    store,
    to_floats,
    truncate,
    where,
)

FEWEST_PAIRS = 51
FEWEST_INLIERS = 26
TOLERANCE = 1.0  # pixels between an inlier and where the camera's motion puts it
MOST_TRIALS = 2000
FEWEST_TRIALS = 1
CONFIDENCE = 0.995
REFITS = 1
RIM = 5  # pixels at the border that stabilising copies from the earlier frame
SUBPIXELS = 32


@inline
def _displacement(motion: np.ndarray, x: Vector, y: Vector) -> tuple[Vector, Vector]:
    tilt = x * motion[6] + y * motion[7]
    inverse = 1 / (tilt + 1)
    u = x * motion[0] + y * motion[1] + motion[2] - x * tilt
    v = x * motion[3] + y * motion[4] + motion[5] - y * tilt
    return u * inverse, v * inverse


@kernel
def estimate_motion(corners: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """The motion that most of the (n, 2) corners follow in the flow, by seeded RANSAC and least squares."""
    count = len(corners)
    pairs = new_planes(1, 5, count, FLOAT)[0]  # x, y, u, v, and 1 for an inlier
    for i in range(count):
        x, y = corners[i, 0], corners[i, 1]
        pairs[0, i], pairs[1, i], pairs[2, i], pairs[3, i] = x, y, flow[0, y, x], flow[1, y, x]
    best, trial, system = np.empty(8), np.empty(8), np.empty((8, 9))
    if count < FEWEST_PAIRS or _consensus(pairs, system, trial, best) < FEWEST_INLIERS:
        for i in range(8):
            best[i] = 0
    return best


@helper
def _consensus(pairs: np.ndarray, system: np.ndarray, trial: np.ndarray, best: np.ndarray) -> int:
    count = pairs.shape[1]
    most, trials, state = 0, 0, 1
    needed = float(MOST_TRIALS)
    while trials < needed:
        trials += 1
        for pair in range(4):
            state = (state * 48271) % 2147483647  # Park and Miller's generator
            _pair_equations(pairs, state % count, system[2 * pair], system[2 * pair + 1])
        inliers = _mark_inliers(pairs, trial) if _solve(system, trial) else 0
        if inliers > most:
            most = inliers
            for i in range(8):
                best[i] = trial[i]
            miss = max(1 - (inliers / count) ** 4.0, 1e-12)
            needed = min(needed, max(FEWEST_TRIALS, np.log(1 - CONFIDENCE) / np.log(miss)))
    if most >= FEWEST_INLIERS:
        for _ in range(REFITS):
            _mark_inliers(pairs, best)
            _normal_equations(pairs, system)
            if _solve(system, trial):
                for i in range(8):
                    best[i] = trial[i]
    return most


@helper
def _mark_inliers(pairs: np.ndarray, motion: np.ndarray) -> int:
    count = pairs.shape[1]
    total = repeat(0.0)
    for i in range(0, count, LANES):
        u, v = _displacement(motion, load(pairs, (0, i)), load(pairs, (1, i)))
        du, dv = u - load(pairs, (2, i)), v - load(pairs, (3, i))
        inlier = where((du * du + dv * dv <= TOLERANCE**2) & (count_from(i) < count), 1.0, 0.0)
        store(pairs, (4, i), inlier)
        total += inlier
    return int(lane_sum(total))


@inline
def _coefficients(pairs: np.ndarray, i: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """A pair's two linear equations in the motion, each with its right-hand side last."""
    x, y, u, v = np.float64(pairs[0, i]), np.float64(pairs[1, i]), np.float64(pairs[2, i]), np.float64(pairs[3, i])
    along = (x, y, 1.0, 0.0, 0.0, 0.0, -x * (x + u), -y * (x + u), u)
    return along, (0.0, 0.0, 0.0, x, y, 1.0, -x * (y + v), -y * (y + v), v)


@inline
def _pair_equations(pairs: np.ndarray, i: int, first: np.ndarray, second: np.ndarray) -> None:
    along, down = _coefficients(pairs, i)
    for j in range(9):
        first[j], second[j] = along[j], down[j]


@helper
def _normal_equations(pairs: np.ndarray, system: np.ndarray) -> None:
    for row in range(8):
        for j in range(9):
            system[row, j] = 0
    for i in range(pairs.shape[1]):
        if pairs[4, i]:
            along, down = _coefficients(pairs, i)
            for row in range(8):
                for j in range(9):
                    system[row, j] += along[row] * along[j] + down[row] * down[j]


@helper
def _solve(system: np.ndarray, out: np.ndarray) -> bool:
    """Gaussian elimination of an (8, 9) augmented matrix; False if it is singular. Numba's solver would load SciPy."""
    for column in range(8):
        pivot = column
        for row in range(column + 1, 8):
            if abs(system[row, column]) > abs(system[pivot, column]):
                pivot = row
        if abs(system[pivot, column]) < 1e-9:
            return False
        for j in range(9):
            system[column, j], system[pivot, j] = system[pivot, j], system[column, j]
        for row in range(8):
            factor = system[row, column] / system[column, column] if row != column else 0.0
            for j in range(9):
                system[row, j] -= factor * system[column, j]
    for row in range(8):
        out[row] = system[row, 8] / system[row, row]
    return True


@kernel
def stabilise(earlier: np.ndarray, later: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """The later frame as a still camera would have seen it. Frames are float planes of whole numbers."""
    height, width = later.shape
    out = new_planes(1, height, width, FLOAT)[0]
    rows = new_planes(2, 2, width, FLOAT)
    _stabilise(earlier, later[:, None], motion, rows[0], rows[1], out)
    return out


@helper
def _stabilise(
    earlier: np.ndarray, later: np.ndarray, motion: np.ndarray, shift: np.ndarray, moved: np.ndarray, out: np.ndarray
) -> None:
    height, width = earlier.shape
    for y in range(height):
        for x in range(0, width, LANES):
            u, v = _displacement(motion, count_from(x), repeat(float(y)))
            store(shift, (0, x), rint(u * SUBPIXELS) / SUBPIXELS)
            store(shift, (1, x), rint(v * SUBPIXELS) / SUBPIXELS)
            at_x, at_y = count_from(x) + u, v + y
            inside = (at_x > RIM) & (at_x < width - 1 - RIM) & (at_y > RIM) & (at_y < height - 1 - RIM)
            store(moved, (1, x), where(inside, 1.0, 0.0))
        sample_row(later, y, shift[0], shift[1], moved)
        for x in range(0, width, LANES):
            grey = to_floats(truncate(load(moved, (0, x)) + 0.5))
            store(out, (y, x), where(load(moved, (1, x)) > 0, grey, load(earlier, (y, x))))
