"""Dense trajectories by plain NumPy and OpenCV, one formula at a time, and a comparison of two sets of rows."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from actionkernels.trajectories.pyramid import pyramid_levels


def gaussian(radius):
    weights = np.exp(-(np.arange(-radius, radius + 1) ** 2) / 4.5)
    return weights / weights.sum()


def correlate(image, along, down):
    return ndimage.correlate1d(ndimage.correlate1d(image, down, 0, mode="nearest"), along, 1, mode="nearest")


def shrink(frame, level):
    sigma = (level.scale - 1) / 2
    taps = max(3, round(5 * sigma) | 1)
    return cv2.resize(cv2.GaussianBlur(frame.astype(np.float32), (taps, taps), sigma), (level.width, level.height))


def expansion(image):
    """bx, by, axx, ayy, axy"""
    g, i = gaussian(7), np.arange(-7, 8)
    m2, m4 = g @ i**2, g @ i**4

    def moment(a, b):
        return correlate(image.astype(float), g * i**a, g * i**b)

    squares = [(moment(*powers) - m2 * moment(0, 0)) / (m4 - m2**2) for powers in [(2, 0), (0, 2)]]
    return np.array([moment(1, 0) / m2, moment(0, 1) / m2, *squares, moment(1, 1) / m2**2])


def refine(earlier, later, flow):
    u, v = flow
    height, width = u.shape
    y, x = np.mgrid[:height, :width]
    inside = (x + u >= 0) & (x + u < width - 1) & (y + v >= 0) & (y + v < height - 1)
    moved = np.array([ndimage.map_coordinates(plane, [y + v, x + u], order=1) for plane in later])
    p, q, c = (earlier[2:] + np.where(inside, moved[2:], earlier[2:])) / 2
    c = c / 2
    ex, ey = (earlier[:2] - inside * moved[:2]) / 2 + [p * u + c * v, c * u + q * v]
    near = np.array([0.14, 0.14, 0.4472, 0.4472, 0.4472, 1])
    trust = np.prod([near[np.minimum(distance, 5)] for distance in (x, width - 1 - x, y, height - 1 - y)], axis=0)
    terms = p * p + c * c, q * q + c * c, (p + q) * c, p * ex + c * ey, c * ex + q * ey
    gxx, gyy, gxy, hx, hy = (correlate(term * trust**2, gaussian(5), gaussian(5)) for term in terms)
    return np.array([gyy * hx - gxy * hy, gxx * hy - gxy * hx]) / (gxx * gyy - gxy**2 + 0.001)


def flows(first, second, levels):
    result = []
    for level in reversed(levels):
        size = level.width, level.height
        flow = [cv2.resize(plane, size) * np.sqrt(2) for plane in result[0]] if result else np.zeros((2, *size[::-1]))
        earlier, later = expansion(shrink(first, level)), expansion(shrink(second, level))
        flow = refine(earlier, later, refine(earlier, later, flow))
        result.insert(0, np.array([cv2.medianBlur(plane.astype(np.float32), 5) for plane in flow]))
    return result


def votes(a, b, still=None):
    """(height, width, bins)"""
    length, position = np.hypot(a, b), np.arctan2(b, a) * 4 / np.pi
    distance = np.abs((position[..., None] - np.arange(8) + 4) % 8 - 4)
    weights = length[..., None] * np.maximum(1 - distance, 0)
    if still is None:
        return weights
    return np.dstack([weights * (length > still)[..., None], length <= still])


def gradient(image):
    return [cv2.Sobel(image.astype(float), -1, dx, 1 - dx, ksize=1) for dx in (1, 0)]


def histograms(fields, point, settings):
    height, width, _ = fields[0].shape
    left, top = np.clip(np.rint(point).astype(int) - settings.patch // 2, 0, np.array([width, height]) - settings.patch)
    cells, side = settings.space_cells, settings.patch // settings.space_cells
    for field in fields:
        patch = field[top : top + cells * side, left : left + cells * side].reshape(cells, side, cells, side, -1)
        sums = patch.sum(axis=(1, 3)).swapaxes(0, 1).ravel() + 0.05
        yield np.sqrt(sums / sums.sum())


def row(frame, level, points, steps, size, settings):
    points = np.array(points) * level.scale
    moves = np.diff(points, axis=0)
    lengths, spread = np.hypot(*moves.T), points.std(axis=0)
    if spread.max() < np.sqrt(3) or spread.max() > 50 or lengths.max() > max(20, 0.7 * lengths.sum()):
        return None
    header = [frame, *points.mean(axis=0), *spread, lengths.sum(), level.scale, *(points.mean(axis=0) / size), 0]
    per_cell = settings.length // settings.time_cells
    steps = [list(histograms(*step, settings)) for step in steps[: per_cell * settings.time_cells]]
    blocks = [np.reshape(block, (settings.time_cells, per_cell, -1)).mean(axis=1) for block in zip(*steps, strict=True)]
    return np.concatenate([header, moves.ravel() / lengths.sum(), *map(np.ravel, blocks)])


def seeds(image, tracks, stride):
    strength = cv2.cornerMinEigenVal(image, 3, ksize=3)
    taken = {tuple((points[-1] // stride).astype(int)) for points, _ in tracks}
    for j, i in np.ndindex(image.shape[0] // stride, image.shape[1] // stride):
        x, y = i * stride + stride // 2, j * stride + stride // 2
        if (i, j) not in taken and strength[y, x] > 0.001 * strength.max():
            yield [np.array([x, y], np.float32)], []


def dense_trajectories(frames, settings):
    levels = pyramid_levels(*frames[0].shape, settings.patch, settings.levels)
    rows, tracks, before = [], [[] for _ in levels], None
    for t, frame in enumerate(frames):
        images = [frame]
        for level in levels[1:]:
            images.append(cv2.resize(images[-1], (level.width, level.height)))
        for k, flow in enumerate(flows(frames[t - 1], frame, levels) if t else []):
            fields = [votes(*gradient(before[k])), votes(*flow, 0.4), *(votes(*gradient(plane)) for plane in flow)]
            size, live = np.array([levels[k].width, levels[k].height]), []
            for points, steps in tracks[k]:
                x, y = np.clip(np.rint(points[-1]).astype(int), 0, size - 1)
                steps.append((fields, points[-1]))
                points.append(points[-1] + flow[:, y, x])
                if not np.all((points[-1] > 0) & (points[-1] < size)):
                    continue
                if len(steps) < settings.length:
                    live.append((points, steps))
                else:
                    rows.append(row(t, levels[k], points, steps, frame.shape[::-1], settings))
            tracks[k] = live
        if t % settings.reseed == 0:
            for image, live in zip(images, tracks, strict=True):
                live.extend(list(seeds(image, live, settings.stride)))
        before = images
    return np.array([values for values in rows if values is not None])


def matched(ours, theirs):
    """The pairs of rows that share a frame and a scale, and lie within half a pixel of each other."""

    def places(rows):
        return np.column_stack([rows[:, 0], 100 * rows[:, 6], rows[:, 1:3]])

    distance, nearest = KDTree(places(ours)).query(places(theirs))
    return ours[nearest[distance < 0.5]], theirs[distance < 0.5]
