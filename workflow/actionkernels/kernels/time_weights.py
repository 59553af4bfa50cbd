"""The weights of time-flexible kernels, as an inner product of a few functions of time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

NARROWEST = 0.005


@dataclass(frozen=True)
class TimeWeights:
    """w(t, t') = a(t) a(t') exp(-(t - t')^2 / (2 width^2)), where window n of N lies at t = (n - 1/2) / N.

    a is 1, or a Gaussian about 1/2 with deviation `centre_width`. The factors reproduce w to within `tolerance`,
    and any number of them gives a positive semidefinite kernel.
    """

    width: float = 0.25
    centre_width: float | None = None
    tolerance: float = 1e-6

    def __post_init__(self) -> None:
        if self.width < NARROWEST:
            raise ValueError(f"the width of the time weights must be at least {NARROWEST}, not {self.width}")

    def factors(self, windows: int) -> np.ndarray:
        """(N, R) values phi_r(t_n), such that w(t, t') = sum_r phi_r(t) phi_r(t')."""
        return _factors(self, windows)


def _gaussian(first: np.ndarray, second: np.ndarray | float, width: float) -> np.ndarray:
    return np.exp(-(np.subtract.outer(first, second) ** 2) / (2 * width**2))


@lru_cache(maxsize=8)
def _basis(width: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Nystroem's extension of the Gaussian's leading eigenvectors on Chebyshev nodes, which even out the error."""
    nodes = (1 - np.cos(np.linspace(0, np.pi, max(64, round(4 / width))))) / 2
    values, vectors = np.linalg.eigh(_gaussian(nodes, nodes, width))
    values, vectors = values[::-1], vectors[:, ::-1]
    largest_error = 1 - np.cumsum(values * vectors**2, axis=1).min(axis=0)
    rank = np.argmax(largest_error < tolerance) + 1
    return nodes, vectors[:, :rank] / np.sqrt(values[:rank])


@lru_cache(maxsize=1024)
def _factors(weights: TimeWeights, windows: int) -> np.ndarray:
    times = (np.arange(windows) + 0.5) / windows
    nodes, projection = _basis(weights.width, weights.tolerance)
    factors = _gaussian(times, nodes, weights.width) @ projection
    if weights.centre_width:
        factors *= _gaussian(times, 0.5, weights.centre_width)[:, None]
    return factors.astype(np.float32)
