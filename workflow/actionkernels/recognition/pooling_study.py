"""The hypersphere-pooling paper: codebooks of several sizes, and every pooling of each."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from actionkernels.encoding.codebook import fit_codebook
from actionkernels.encoding.pooling import Pooler, Spheres, pooled_vector
from actionkernels.encoding.sampling import Sample
from actionkernels.recognition.studies import OCCUPANCY, SHELL_POOLINGS
from actionkernels.trajectories.descriptors import Descriptors


def fit_vocabulary(sample: Sample, *, words: Sequence[int], seed: int, threads: int = 1) -> dict[str, np.ndarray]:
    vocabulary: dict[str, np.ndarray] = {}
    for size in words:
        spheres = Spheres.fit(sample.values, fit_codebook(sample.values, size, seed, threads=threads), threads)
        vocabulary |= {f"m{size}/{name}": array for name, array in vars(spheres).items()}
    return vocabulary


def encoder(
    vocabulary: Mapping[str, np.ndarray],
    *,
    shells: Sequence[int],
    neighbours: int,
    softness: float,
    dimension: float | None,
) -> Callable[[Descriptors], dict[str, np.ndarray]]:
    poolers = {}
    for size in dict.fromkeys(name.partition("/")[0] for name in vocabulary):
        spheres = Spheres(*(vocabulary[f"{size}/{name}"] for name in ("centres", "members", "distances")))
        poolers[size] = Pooler(spheres, SHELL_POOLINGS, shells, neighbours, softness, dimension)

    def encode(clip: Descriptors) -> dict[str, np.ndarray]:
        encoded = {}
        for size, pooler in poolers.items():
            sums = pooler.shell_sums(clip)
            for name, by_shell in sums.items():
                encoded[f"{size}/{name}"] = pooled_vector(name, sums)
                if by_shell.shape[1] > 1:
                    encoded[f"{OCCUPANCY}{size}/{name}"] = by_shell.sum(axis=0)
        return encoded

    return encode
