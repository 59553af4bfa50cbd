"""The papers' equations as slow, plain loops in float64, and random clips to try them on."""

import numpy as np
from scipy.special import softmax
from scipy.stats import norm

from actionkernels.encoding.mixture import Mixture
from actionkernels.trajectories.descriptors import Descriptors, first_rows_of


def random_mixture(rng, words=6, width=5):
    weights = rng.uniform(1, 3, words)
    parts = weights / weights.sum(), rng.normal(0, 1.5, (words, width)), rng.uniform(0.5, 1.5, (words, width))
    return Mixture(*(part.astype(np.float32) for part in parts))


def clip_of(values, end_frames, frames, length=15):
    width = values.shape[1]
    scale = np.zeros(width, np.float32), np.ones(width, np.float32)
    return Descriptors(values.astype(np.float32), *scale, first_rows_of(end_frames, frames), length)


def random_clip(rng, mixture, rows=150, frames=70, shift=0.0):
    words = rng.choice(len(mixture.weights), rows, p=rng.dirichlet(np.full(len(mixture.weights), 2.0)))
    values = rng.normal(mixture.means[words] + shift, np.sqrt(mixture.variances[words]))
    return clip_of(values, np.sort(rng.integers(15, frames, rows)), frames)


def end_frames(clip):
    return np.repeat(np.arange(clip.frames), np.diff(clip.first_rows))


def windows(clip, size=30, stride=15):
    midpoints = end_frames(clip) - clip.length / 2
    count = max(1, int(np.ceil((clip.frames - size) / stride)) + 1)
    return [clip.values()[(n * stride <= midpoints) & (midpoints < n * stride + size)] for n in range(count)]


def segments(clip, count):
    index = np.floor(count * (end_frames(clip) - clip.length + 0.5) / max(clip.frames - clip.length, 1))
    return [clip.values()[index == n] for n in range(count)]


def responsibilities(x, weights, means, variances):
    """Eq. 2."""
    log_joint = np.log(weights) + norm.logpdf(x[:, None].astype(float), means, np.sqrt(variances)).sum(axis=2)
    return softmax(log_joint, axis=1) if len(x) else log_joint


def posteriors(x, mixture):
    return responsibilities(x, mixture.weights, mixture.means, mixture.variances)


def fisher(x, mixture):
    """Eq. 4-6, then the signed square root and L2."""
    gamma, parts = posteriors(x, mixture), []
    for k, weight in enumerate(mixture.weights):
        z = (x - mixture.means[k]) / np.sqrt(mixture.variances[k].astype(float))
        parts.append(gamma[:, k] @ z / (max(len(x), 1) * np.sqrt(weight)))
        parts.append(gamma[:, k] @ (z**2 - 1) / (max(len(x), 1) * np.sqrt(2 * weight)))
    vector = np.concatenate(parts)
    vector = np.sign(vector) * np.sqrt(np.abs(vector))
    return vector / (np.linalg.norm(vector) or 1)


def shares(counts):
    return counts / (counts.sum() or 1)


def linear(a, b):
    return shares(a) @ shares(b)


def hellinger(a, b):
    return np.sqrt(shares(a) * shares(b)).sum()


def intersection(a, b):
    return np.minimum(shares(a), shares(b)).sum()


def time_flexible(base, width=0.25, centre_width=None):
    """Eq. 7, 10, 13 and 15."""

    def stress(time):
        return np.exp(-((time - 0.5) ** 2) / (2 * centre_width**2)) if centre_width else 1

    def kernel(first, second):
        total = 0.0
        for n, a in enumerate(first, 1):
            for m, b in enumerate(second, 1):
                s, t = (n - 0.5) / len(first), (m - 0.5) / len(second)
                total += stress(s) * stress(t) * np.exp(-((s - t) ** 2) / (2 * width**2)) * base(a, b)
        return total

    return kernel


def pyramid_match(levels):
    """Eq. 17-20, on the counts of 8 segments."""

    def kernel(first, second):
        matches = []
        for level in range(levels):
            pairs = zip(np.split(shares(first), 2**level), np.split(shares(second), 2**level), strict=True)
            matches.append(sum(np.minimum(a.sum(axis=0), b.sum(axis=0)).sum() for a, b in pairs))
        new = [(matches[level] - matches[level + 1]) / 2 ** (levels - level - 1) for level in range(levels - 1)]
        return sum(new) + matches[-1]

    return kernel


def segment_sum(first, second):
    """Eq. 28."""
    return sum(a @ b for a, b in zip(first, second, strict=True))


def gram(kernel, clips):
    """Scaled to a unit diagonal."""
    values = np.array([[kernel(a, b) for b in clips] for a in clips])
    norms = np.sqrt(np.diag(values))
    norms[norms == 0] = 1
    return values / np.outer(norms, norms)


def slpsk(clips, positive, train, mixture, count, invert, relevance=16):
    """Eq. 23-26 for one class, scaled to a mean of 1 on the training clips' diagonal."""
    own = np.concatenate([clips[index].values() for index in train if positive[index]])
    gamma = posteriors(own, mixture)
    mass = gamma.sum(axis=0)[:, None]
    adapted = mass / (mass + relevance) * (gamma.T @ own / mass) + relevance / (mass + relevance) * mixture.means
    both = np.tile(mixture.weights, 2), np.vstack([adapted, mixture.means]), np.vstack([mixture.variances] * 2)
    total = np.zeros((len(clips), len(clips)))
    for n in range(count):
        alignments = [responsibilities(segments(clip, count)[n], *both) for clip in clips]
        stacked = np.concatenate([alignments[index] for index in train])
        means = np.array([each.sum(axis=0) / max(len(each), 1) for each in alignments])
        total += means @ invert(stacked.T @ stacked / len(stacked)) @ means.T
    return total / np.diag(total)[train].mean()
