"""Fisher vectors by channel, after Wang and Schmid."""

from collections.abc import Callable, Mapping

import numpy as np

from actionkernels.encoding.assignments import softmax
from actionkernels.encoding.channels import fit_channels, load_channels
from actionkernels.encoding.codebook import ROWS_AT_ONCE
from actionkernels.encoding.fisher import fisher_vector
from actionkernels.encoding.sampling import Sample
from actionkernels.kernels.blocks import pack
from actionkernels.parallel import spans
from actionkernels.trajectories.descriptors import Descriptors


def fit_vocabulary(sample: Sample, *, words: int, seed: int, threads: int = 1) -> dict[str, np.ndarray]:
    return fit_channels(sample, words, seed, threads)


def encoder(vocabulary: Mapping[str, np.ndarray]) -> Callable[[Descriptors], dict[str, np.ndarray]]:
    channels = load_channels(vocabulary)

    def encode(clip: Descriptors) -> dict[str, np.ndarray]:
        moments = [channel.mixture.zero_moments() for channel in channels]
        for rows in spans(len(clip), ROWS_AT_ONCE):
            values = clip.values(rows)
            for channel, sums in zip(channels, moments, strict=True):
                x = channel.project(values)
                channel.mixture.add_moments(x, softmax(channel.mixture.log_joint(x))[0], sums)
        vectors = [fisher_vector(sums, channel.mixture) for channel, sums in zip(channels, moments, strict=True)]
        return {"wang_fisher": pack(np.hstack(vectors))}

    return encode
