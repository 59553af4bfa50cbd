"""The paths of one pyramid level's trajectories: starting, following and judging them."""

import numpy as np

from actionkernels.compiling import compiled, helper, inline
from actionkernels.trajectories.pyramid import Level
from actionkernels.trajectories.settings import HEADER_COLUMNS, TrackSettings

# A trajectory's point in one frame. (u, v) is the motion that describes the step from it, and `parent` its index in
# the frame before. `target` is the address of the histograms that its patch adds to, once the path is accepted.
POINT = np.dtype(
    [("x", "f4"), ("y", "f4"), ("u", "f4"), ("v", "f4"), ("parent", "i4"), ("age", "i4"), ("target", "i8")]
)

# Limits on a path, in pixels of the full-size frame.
LEAST_SPREAD = np.sqrt(3)
MOST_SPREAD = 50
LONGEST_JUMP = 20
JUMP_SHARE = 0.7
LEAST_OWN_MOTION = 1


class Paths:
    """The points of the last length + 1 frames, oldest trajectory first within each frame."""

    def __init__(self, level: Level, settings: TrackSettings, zoom: int) -> None:
        """`zoom` is the factor by which the frames were shrunk; the level and the settings are in shrunk pixels."""
        self.level = level
        self.zoom = zoom
        self.settings = settings
        self._grid_cells = (level.height // settings.stride) * (level.width // settings.stride)
        self._points = np.empty((settings.length + 1, 2 * self._grid_cells), POINT)
        self._counts = np.zeros(settings.length + 1, np.int64)
        self._accepted = np.empty(0, np.int64)

    def seed(self, frame: int, strength: np.ndarray, threshold: float) -> None:
        """Start a trajectory in each empty cell of the grid whose centre has texture."""
        slots, capacity = self._points.shape
        if self._counts[frame % slots] + self._grid_cells > capacity:
            larger = np.empty((slots, capacity + self._grid_cells), POINT)
            for slot, count in enumerate(self._counts):
                larger[slot, :count] = self._points[slot, :count]
            self._points = larger
        _seed(self._points, self._counts, frame, strength, threshold, self.settings.stride)

    def advance(self, frame: int, flow: np.ndarray, own_flow: np.ndarray) -> np.ndarray:
        """Follow `flow` into a frame. Returns the header and shape of each trajectory that ends there and is accepted.

        `own_flow` is the flow less the camera's, times `zoom`. Columns 7 to 9 are not set.
        """
        _advance(self._points, self._counts, frame, flow, own_flow)
        stabilised = self.settings.method != "dt"
        summaries, self._accepted = _judge(self._points, self._counts, frame, self.level.scale, self.zoom, stabilised)
        return summaries

    def accepted_points(self, frame: int) -> np.ndarray:
        """The (n, length + 1, 2) points, at full size, of the trajectories just accepted."""
        slots = len(self._points)
        paths, index = np.empty((len(self._accepted), slots, 2), np.float32), self._accepted
        for back in range(slots):
            points = self._points[(frame - back) % slots, index]
            paths[:, -1 - back, 0], paths[:, -1 - back, 1], index = points["x"], points["y"], points["parent"]
        return paths * (self.level.scale * self.zoom)

    def aim(self, frame: int, rows: np.ndarray) -> None:
        """Send the histograms of the trajectories just accepted to `rows`, which the caller must keep alive."""
        settings = self.settings
        hog = rows.ctypes.data + (HEADER_COLUMNS + 2 * settings.length) * rows.itemsize
        _aim(self._points, frame, self._accepted.copy(), hog, rows.strides[0], settings.time_cells)

    def patches(self, frame: int) -> np.ndarray:
        """Top, left, target and time cell of each accepted trajectory's patch in a frame, sorted by top."""
        slot = frame % len(self._counts)
        return _patches(
            self._points[slot, : self._counts[slot]], *self.level[:2], self.settings.patch, self.settings.cell_steps
        )


@inline
def _nearest(position: float, offset: int, most: int) -> np.uintp:
    return np.uintp(min(max(int(np.rint(position)) - offset, 0), most))


@compiled
def _seed(
    points: np.ndarray, counts: np.ndarray, frame: int, strength: np.ndarray, threshold: float, stride: int
) -> None:
    length, slot = len(points) - 1, frame % len(points)
    now, count = points[slot], counts[slot]
    rows, columns = strength.shape[0] // stride, strength.shape[1] // stride
    taken = np.empty((rows + 1, columns + 1), np.bool_)
    for j in range(rows):
        for i in range(columns):
            taken[j, i] = False
    for index in range(count):
        point = now[index]
        if point.age < length:
            taken[np.uint32(point.y) // np.uint32(stride), np.uint32(point.x) // np.uint32(stride)] = True
    for j in range(rows):
        for i in range(columns):
            x, y = i * stride + stride // 2, j * stride + stride // 2
            if not taken[j, i] and strength[y, x] > threshold:
                point = now[count]
                point.x, point.y, point.age, point.target = x, y, 0, 0
                count += 1
    counts[slot] = count


@compiled
def _advance(points: np.ndarray, counts: np.ndarray, frame: int, flow: np.ndarray, own_flow: np.ndarray) -> None:
    _, height, width = flow.shape
    length, slot, previous = len(points) - 1, frame % len(points), (frame - 1) % len(points)
    before, now, count = points[previous], points[slot], 0
    for index in range(counts[previous]):
        old = before[index]
        i, j = _nearest(old.x, 0, width - 1), _nearest(old.y, 0, height - 1)
        x, y = old.x + flow[0, j, i], old.y + flow[1, j, i]
        if old.age < length and 0 < x < width and 0 < y < height:
            old.u, old.v = own_flow[0, j, i], own_flow[1, j, i]
            new = now[np.uintp(count)]
            new.x, new.y, new.parent, new.age, new.target = x, y, index, old.age + 1, 0
            count += 1
    counts[slot] = count


@compiled
def _judge(
    points: np.ndarray, counts: np.ndarray, frame: int, scale: float, zoom: int, stabilised: bool
) -> tuple[np.ndarray, np.ndarray]:
    length, slot = len(points) - 1, frame % len(points)
    ended = 0
    while ended < counts[slot] and points[slot, ended].age == length:
        ended += 1
    summaries = np.empty((ended, HEADER_COLUMNS + 2 * length), np.float32)
    accepted, path = np.empty(ended, np.int64), np.empty((length + 1, 4))
    count = 0
    for last in range(ended):
        index, at = last, slot
        for step in range(length, -1, -1):
            point = points[at, index]
            path[step, 0], path[step, 1] = point.x * np.float32(scale * zoom), point.y * np.float32(scale * zoom)
            path[step, 2], path[step, 3] = point.u * scale, point.v * scale
            index, at = point.parent, at - 1 if at else length
        if _summarise(path, stabilised, summaries[count]):
            summaries[count, 0], summaries[count, 6], accepted[count] = frame, scale, last
            count += 1
    return summaries[:count], accepted[:count]


@inline
def _mean_and_spread(path: np.ndarray, axis: int) -> tuple[float, float]:
    mean = variance = 0.0
    for step in range(len(path)):
        mean += path[step, axis]
    mean /= len(path)
    for step in range(len(path)):
        variance += (path[step, axis] - mean) ** 2
    return mean, np.sqrt(variance / len(path))


@inline
def _total_and_longest(path: np.ndarray, first: int) -> tuple[float, float]:
    total = longest = 0.0
    for step in range(len(path) - 1):
        size = np.sqrt(path[step, first] ** 2 + path[step, first + 1] ** 2)
        total, longest = total + size, max(longest, size)
    return total, longest


@helper
def _summarise(path: np.ndarray, stabilised: bool, row: np.ndarray) -> bool:
    """Fill in a row from a path's x, y, u, v; False if it is static, erratic or moves only with the camera."""
    (mean_x, spread_x), (mean_y, spread_y) = _mean_and_spread(path, 0), _mean_and_spread(path, 1)
    if not LEAST_SPREAD <= max(spread_x, spread_y) <= MOST_SPREAD:
        return False
    for step in range(len(path) - 1):
        path[step, 0], path[step, 1] = path[step + 1, 0] - path[step, 0], path[step + 1, 1] - path[step, 1]
    travelled, jump = _total_and_longest(path, 0)
    if jump > LONGEST_JUMP and jump > JUMP_SHARE * travelled:
        return False
    shape = 2 if stabilised else 0
    total, longest = _total_and_longest(path, shape)
    if stabilised and longest <= LEAST_OWN_MOTION:
        return False
    row[1], row[2], row[3], row[4], row[5] = mean_x, mean_y, spread_x, spread_y, travelled
    for step in range(len(path) - 1):
        row[HEADER_COLUMNS + 2 * step] = path[step, shape] / total
        row[HEADER_COLUMNS + 2 * step + 1] = path[step, shape + 1] / total
    return True


@compiled
def _aim(points: np.ndarray, frame: int, accepted: np.ndarray, hog: int, row_bytes: int, time_cells: int) -> None:
    length = len(points) - 1
    for row in range(len(accepted)):
        accepted[row] = points[frame % len(points), accepted[row]].parent
    for step in range(length - 1, -1, -1):
        then, cell = points[(frame - length + step) % len(points)], step // (length // time_cells)
        for row in range(len(accepted)):
            point = then[accepted[row]]
            if cell < time_cells:  # steps left over by the division are in no cell
                point.target = hog + row * row_bytes
            accepted[row] = point.parent


@compiled
def _patches(points: np.ndarray, height: int, width: int, patch: int, cell_steps: int) -> np.ndarray:
    starts = np.empty(height + 1, np.int64)
    for top in range(height + 1):
        starts[top] = 0
    for point in points:
        if point.target:
            starts[int(_nearest(point.y, patch // 2, height - patch)) + 1] += 1
    for top in range(height):
        starts[top + 1] += starts[top]
    patches = np.empty((starts[height], 4), np.int64)
    for point in points:
        if point.target:
            top, left = _nearest(point.y, patch // 2, height - patch), _nearest(point.x, patch // 2, width - patch)
            entry = patches[starts[top]]
            entry[0], entry[1], entry[2], entry[3] = top, left, point.target, point.age // cell_steps
            starts[top] += 1
    return patches
