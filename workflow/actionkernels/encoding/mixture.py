"""A mixture of Gaussians with diagonal covariances."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Self

import numpy as np

from actionkernels.compiling import vectorised
from actionkernels.encoding.assignments import NEGLIGIBLE_LOG_RATIO, Assignments, hard, softmax
from actionkernels.encoding.codebook import MAX_ITERATIONS, ROWS_AT_ONCE, Codebook, assign
from actionkernels.parallel import ordered_map, spans

VARIANCE_FLOOR = 1e-3  # of each dimension's variance
TOLERANCE = 1e-3  # EM stops when the mean log-likelihood gains less


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray  # (K,) float32, like the others
    means: np.ndarray  # (K, d)
    variances: np.ndarray  # (K, d)

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        return cls(*(arrays[prefix + field.name] for field in fields(cls)))

    @cached_property
    def inverse_deviations(self) -> np.ndarray:
        return 1 / np.sqrt(self.variances)

    @cached_property
    def _quadratic_form(self) -> tuple[np.ndarray, np.ndarray]:
        # Expanding the square in float32 is only accurate near the origin.
        origin = self.weights @ self.means
        means, variances = (self.means - origin).astype(float), self.variances.astype(float)
        constant = np.log(self.weights) - (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1) / 2
        coefficients = np.column_stack([means / variances, -0.5 / variances, constant])
        return origin, np.ascontiguousarray(coefficients.T, np.float32)

    def log_joint(self, x: np.ndarray) -> np.ndarray:
        """(n, K) values of log w_k N(x | mu_k, C_k), as one product of [x, x^2, 1]."""
        origin, coefficients = self._quadratic_form
        return _powers(x, origin) @ coefficients

    def zero_moments(self) -> np.ndarray:
        return np.zeros((len(self.weights), 2, self.means.shape[1]), np.float32)

    def add_moments(self, x: np.ndarray, posteriors: Assignments, moments: np.ndarray) -> None:
        """With z = (x - mu_k) / sigma_k, add sum gamma_k z to moments[k, 0] and sum gamma_k (z^2 - 1) to [k, 1]."""
        _add_moments(x, *posteriors, self.means, self.inverse_deviations, moments)


@vectorised
def _powers(x: np.ndarray, origin: np.ndarray) -> np.ndarray:
    width = len(origin)
    powers = np.empty((len(x), 2 * width + 1), np.float32)
    for row in range(len(x)):
        linear, square = powers[row, :width], powers[row, width:]
        for column in range(width):
            linear[column] = x[row, column] - origin[column]
        for column in range(width):
            square[column] = linear[column] * linear[column]
        square[width] = 1
    return powers


@vectorised
def _add_moments(
    x: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    inverse_deviations: np.ndarray,
    moments: np.ndarray,
) -> None:
    for row in range(len(x)):
        for entry in range(starts[row], starts[row + 1]):
            word, weight = np.uint32(words[entry]), weights[entry]
            for column in range(x.shape[1]):
                z = (x[row, column] - means[word, column]) * inverse_deviations[word, column]
                moments[word, 0, column] += weight * z
                moments[word, 1, column] += weight * (z * z - np.float32(1))


def _expect(
    mixture: Mixture, x: np.ndarray, members: np.ndarray | None, least_log_ratio: float, block: slice
) -> tuple[np.ndarray, np.ndarray, float]:
    """Counts, moments and log-likelihood of a block of rows, under `members` if given and else the posteriors."""
    counts, moments, total = np.zeros(len(mixture.weights)), mixture.zero_moments(), 0.0
    for rows in spans(block.stop, ROWS_AT_ONCE, block.start):
        if members is None:
            posteriors, likelihood = softmax(mixture.log_joint(x[rows]), least_log_ratio)
        else:
            posteriors, likelihood = hard(members[rows]), 0
        mixture.add_moments(x[rows], posteriors, moments)
        counts += posteriors.counts(len(counts))
        total += likelihood
    return counts, moments, total


def _improve(
    mixture: Mixture,
    x: np.ndarray,
    floor: np.ndarray,
    least_log_ratio: float,
    threads: int,
    members: np.ndarray | None = None,
) -> tuple[Mixture, float]:
    """One step of EM, and the mean log-likelihood before it."""
    counts, moments, total = np.zeros(len(mixture.weights)), mixture.zero_moments().astype(float), 0.0
    expect = partial(_expect, mixture, x, members, least_log_ratio)
    for block in ordered_map(expect, spans(len(x), 16 * ROWS_AT_ONCE), threads):
        counts, moments, total = counts + block[0], moments + block[1], total + block[2]
    shift, excess = (moments / np.maximum(counts, 1e-6)[:, None, None]).swapaxes(0, 1)
    # A component that lost its members keeps the weight of one: Fisher vectors divide by the weight's root.
    weights = np.maximum(counts, 1)
    means = mixture.means + shift * np.sqrt(mixture.variances)
    variances = np.maximum(mixture.variances * (1 + excess - shift**2), floor)
    return Mixture(*(part.astype(np.float32) for part in (weights / weights.sum(), means, variances))), total / len(x)


def fit_mixture(
    x: np.ndarray,
    start: Codebook,
    rounding_noise: np.ndarray | float = 0.0,
    iterations: int = MAX_ITERATIONS,
    least_log_ratio: float = NEGLIGIBLE_LOG_RATIO,
    threads: int = 1,
) -> Mixture:
    """EM on (n, d) float32 rows, from the clusters of `start`."""
    mean = x.mean(axis=0, dtype=float)
    variance = sum(np.square(x[rows] - mean).sum(axis=0) for rows in spans(len(x), ROWS_AT_ONCE)) / len(x)
    # The last two terms only matter for a constant column.
    floor = np.maximum(VARIANCE_FLOOR * variance, rounding_noise) + 1e-9 * np.mean(variance) + 1e-20
    words = len(start.centres)
    variances = np.tile(np.maximum(variance, floor), (words, 1)).astype(np.float32)
    mixture = Mixture(np.full(words, 1 / words, np.float32), start.centres, variances)
    mixture, _ = _improve(mixture, x, floor, least_log_ratio, threads, members=assign(start, x, threads)[0])
    previous = -np.inf
    for _ in range(iterations):
        mixture, likelihood = _improve(mixture, x, floor, least_log_ratio, threads)
        if likelihood - previous < TOLERANCE:
            break
        previous = likelihood
    return mixture
