"""A vocabulary for each kind of value in a descriptor: PCA to half its width, then a mixture."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from actionkernels.encoding.codebook import ROWS_AT_ONCE, fit_codebook
from actionkernels.encoding.mixture import Mixture, fit_mixture
from actionkernels.encoding.sampling import Sample
from actionkernels.parallel import spans
from actionkernels.trajectories.settings import TrackSettings

STARTING_ITERATIONS = 5  # of k-means; EM does the rest
NARROW = 16  # vectors with no more values keep them all
WIDEST = 128  # after PCA


@dataclass(frozen=True)
class Channel:
    columns: slice
    mean: np.ndarray  # (d,)
    axes: np.ndarray  # (d, d / 2)
    mixture: Mixture

    def project(self, values: np.ndarray) -> np.ndarray:
        projected = values[:, self.columns] @ self.axes
        projected -= self.mean @ self.axes
        return projected


def principal_axes(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (n, d) rows, and their (d, count) directions of largest variance."""
    mean = x.mean(axis=0, dtype=float).astype(np.float32)
    scatter = np.zeros((x.shape[1], x.shape[1]))
    for rows in spans(len(x), 4 * ROWS_AT_ONCE):
        centred = x[rows] - mean
        scatter += centred.T @ centred
    return mean, np.ascontiguousarray(np.linalg.eigh(scatter)[1][:, : -count - 1 : -1], np.float32)


def fit_channels(sample: Sample, words: int, seed: int, threads: int = 1) -> dict[str, np.ndarray]:
    """Trajectories have four channels: shape, HOG, HOF and MBH. Any other vector is one."""
    is_trajectories = sample.rounding_noise.any()
    layout = TrackSettings().channels if is_trajectories else {"vector": slice(0, sample.values.shape[1])}
    arrays = {}
    for name, columns in layout.items():
        values = sample.values[:, columns]
        width = values.shape[1]
        mean, axes = principal_axes(values, width if width <= NARROW else min(width // 2, WIDEST))
        x = values @ axes - mean @ axes
        start = fit_codebook(x, words, seed, STARTING_ITERATIONS, threads)
        mixture = fit_mixture(x, start, sample.rounding_noise[columns] @ axes**2, threads=threads)
        arrays |= {f"{name}/columns": np.array([columns.start, columns.stop]), f"{name}/mean": mean}
        arrays |= {f"{name}/axes": axes, **mixture.arrays(f"{name}/")}
    return arrays


def load_channels(arrays: Mapping[str, np.ndarray]) -> list[Channel]:
    prefixes = [name.removesuffix("columns") for name in arrays if name.endswith("/columns")]
    return [
        Channel(
            slice(*arrays[prefix + "columns"].tolist()),
            arrays[prefix + "mean"],
            arrays[prefix + "axes"],
            Mixture.from_arrays(arrays, prefix),
        )
        for prefix in prefixes
    ]
