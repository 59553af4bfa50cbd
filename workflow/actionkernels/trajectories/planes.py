"""Images with room for whole vectors at both ends of each row.

A plane is a view into a wider array, so columns -8 to width + 7 exist, and hold finite numbers. Every image that
the extractor's compiled code receives must come from `new_planes` or `as_plane`.
"""

import numpy as np

from actionkernels.trajectories.compiling import helper, inline, kernel
from actionkernels.trajectories.vectors import (
    LANES,
    absolute,
    any_lane,
    count_from,
    lane,
    load,
    maximum,
    minimum,
    rint,
    store,
)


@inline
def whole_vectors(width: int) -> int:
    return (width + LANES - 1) // LANES * LANES


@kernel
def new_planes(first: int, second: int, width: int, dtype: np.dtype) -> np.ndarray:
    """A (first, second, width) array whose margins are zero and whose contents are not set."""
    padded = np.empty((first, second, whole_vectors(width) + 2 * LANES), dtype)
    for i in range(first):
        for j in range(second):
            store(padded, (i, j, 0), 0)
            store(padded, (i, j, padded.shape[2] - 2 * LANES), 0)
            store(padded, (i, j, padded.shape[2] - LANES), 0)
    return padded[:, :, LANES : LANES + width]


FLOAT, BYTE, INTEGER = np.dtype(np.float32), np.dtype(np.uint8), np.dtype(np.int32)


def as_plane(image: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A copy of an image as FLOAT or BYTE, with its columns mirrored."""
    plane = new_planes(1, *image.shape, dtype)[0]
    plane[:] = image
    mirror_columns(plane)
    return plane


@inline
def replicate_ends(plane: np.ndarray, y: int) -> None:
    """Fill both margins of a row with its end values."""
    width = plane.shape[1]
    store(plane, (y, -LANES), plane[y, 0])
    store(plane, (y, width), plane[y, width - 1])


@inline
def mirror_ends(plane: np.ndarray, y: int) -> None:
    """Continue a row by one column at each end, as its mirror image."""
    width = plane.shape[1]
    store(plane, (y, -LANES), plane[y, 1])
    store(plane, (y, width), plane[y, width - 2])


@kernel
def mirror_columns(plane: np.ndarray) -> None:
    for y in range(len(plane)):
        mirror_ends(plane, y)


@inline
def mirrored_neighbours(y: int, height: int) -> tuple[int, int]:
    """The rows above and below."""
    return abs(y - 1), y + 1 if y + 1 < height else height - 2


@helper
def sample_row(planes: np.ndarray, y: int, u: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """out[c, x] = planes[y + v[x], c, x + u[x]], bilinearly, with positions clamped into the image."""
    height, count, width = planes.shape
    for x in range(0, width, LANES):
        columns = count_from(x)
        at_x = minimum(maximum(columns + load(u, x), 0), width - 1)
        at_y = minimum(maximum(load(v, x) + y, 0), height - 1)
        # Motion is smooth: nearly always, one 3x3 window, moved along with the lanes, serves all eight.
        shift, middle = rint(at_x - columns), minimum(maximum(rint(at_y), 1), height - 2)
        shift_x, row = lane(shift, 3), lane(middle, 3)
        dx, dy = at_x - columns - shift_x, at_y - row
        if any_lane((maximum(absolute(dx), absolute(dy)) > 1) & (columns < width)):
            for i in range(LANES):
                _sample_pixel(planes, lane(at_x, i), lane(at_y, i), out, x + i)
            continue
        left, right, up, down = maximum(0 - dx, 0), maximum(dx, 0), maximum(0 - dy, 0), maximum(dy, 0)
        centre, level = 1 - absolute(dx), 1 - absolute(dy)
        j, i = int(row), x + int(shift_x)
        for c in range(count):
            above = _blend(planes, j - 1, c, i, left, centre, right)
            beside = _blend(planes, j, c, i, left, centre, right)
            below = _blend(planes, j + 1, c, i, left, centre, right)
            store(out, (c, x), above * up + beside * level + below * down)


@inline
def _blend(planes: np.ndarray, y: int, c: int, x: int, left: float, centre: float, right: float) -> float:
    return load(planes, (y, c, x - 1)) * left + load(planes, (y, c, x)) * centre + load(planes, (y, c, x + 1)) * right


@inline
def _sample_pixel(planes: np.ndarray, at_x: float, at_y: float, out: np.ndarray, x: int) -> None:
    """Only the first lane is wanted: the others are overwritten by the next pixels, or land in the margin."""
    i, j = int(at_x), min(int(at_y), len(planes) - 2)
    dx, dy = at_x - np.float32(i), at_y - np.float32(j)
    for c in range(planes.shape[1]):
        above, below = load(planes, (j, c, i)), load(planes, (j + 1, c, i))
        pair = above + (below - above) * dy
        store(out, (c, x), lane(pair, 0) + (lane(pair, 1) - lane(pair, 0)) * dx)
