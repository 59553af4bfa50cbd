"""The `best` study's vectors: Wang and Schmid's Fisher vector, and the views among which our recipe chooses."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from actionkernels.encoding.channels import Channel, fit_channel
from actionkernels.encoding.codebook import ROWS_AT_ONCE
from actionkernels.encoding.fisher import fisher_vector
from actionkernels.encoding.mirroring import mirrored_columns
from actionkernels.encoding.sampling import Sample
from actionkernels.encoding.timing import segments
from actionkernels.kernels.blocks import pack
from actionkernels.kernels.time_flexible import FISHER_TOLERANCE, pool_in_time
from actionkernels.kernels.time_weights import TimeWeights
from actionkernels.parallel import spans
from actionkernels.recognition import studies
from actionkernels.trajectories.descriptors import Descriptors, join
from actionkernels.trajectories.settings import TrackSettings

Arrays = dict[str, np.ndarray]

# Each channel's weight in the kernel. Shape lowered accuracy, and HOG partly describes the scene instead of the action.
CHANNEL_WEIGHTS = {"hog": 0.5, "hof": 1.0, "mbh": 1.0, "vector": 1.0}
SEGMENTS = 3
OURS = "best"


def fit_vocabulary(sample: Sample, *, words: Sequence[int], seed: int, threads: int = 1) -> Arrays:
    """`words` has our recipe's number of Gaussians, then Wang and Schmid's if theirs is wanted too."""
    is_trajectories = bool(sample.rounding_noise.any())
    layout = TrackSettings().channels if is_trajectories else {"vector": slice(0, sample.values.shape[1])}
    vocabulary: Arrays = {}
    for name, columns in layout.items():
        if name in CHANNEL_WEIGHTS:
            mirror = mirrored_columns(name) if is_trajectories else None
            ours = fit_channel(sample, columns, words[0], seed, threads, mirror, any_vectors=not is_trajectories)
            vocabulary |= ours.arrays(f"{OURS}/{name}/")
        for count in words[1:]:
            vocabulary |= fit_channel(sample, columns, count, seed, threads).arrays(f"{studies.WANG}/{name}/")
    return vocabulary


def _channels(vocabulary: Mapping[str, np.ndarray], recipe: str) -> dict[str, Channel]:
    names = [name.split("/")[1] for name in vocabulary if name.startswith(f"{recipe}/") and name.endswith("/axes")]
    return {name: Channel.from_arrays(vocabulary, f"{recipe}/{name}/") for name in names}


class MotionEncoder:
    """Packed views of a clip, by the ids of their kernels. The mirrored ones take twice the time."""

    def __init__(self, vocabulary: Mapping[str, np.ndarray], mirrors: bool = True) -> None:
        ours = _channels(vocabulary, OURS)
        self._weights = [np.float32(CHANNEL_WEIGHTS[name] ** 0.5) for name in ours]
        self._channels = {OURS: [*ours.values()], studies.WANG: [*_channels(vocabulary, studies.WANG).values()]}
        if mirrors and "vector" not in ours:
            self._channels["mirror"] = [channel.reordered(mirrored_columns(name)) for name, channel in ours.items()]

    def encode(self, pieces: Iterable[Descriptors], frames: int) -> Arrays:
        """From consecutive pieces of a clip that has `frames` frames in all."""
        moments = {
            name: [np.array([channel.mixture.zero_moments()] * SEGMENTS) for channel in channels]
            for name, channels in self._channels.items()
        }
        for segment, values in _batches(pieces, frames):
            for name, channels in self._channels.items():
                for channel, sums in zip(channels, moments[name], strict=True):
                    channel.add_moments(values, sums[segment])

        views = self._views(moments[OURS], studies.ORDERLESS, studies.ORDERED)
        if "mirror" in moments:
            both = [own + mirrored for own, mirrored in zip(moments[OURS], moments["mirror"], strict=True)]
            views |= self._views(both, studies.MIRRORED_ORDERLESS, studies.MIRRORED_ORDERED)
        if wang := [*zip(moments[studies.WANG], self._channels[studies.WANG], strict=True)]:
            views[studies.WANG] = pack(
                np.hstack([fisher_vector(sums.sum(axis=0), each.mixture) for sums, each in wang])
            )
        return views

    def _views(self, moments: list[np.ndarray], orderless: str, ordered: str) -> Arrays:
        def vector(part: slice) -> np.ndarray:
            channels = zip(moments, self._channels[OURS], self._weights, strict=True)
            return np.hstack(
                [weight * fisher_vector(sums[part].sum(axis=0), each.mixture) for sums, each, weight in channels]
            )

        by_segment = [vector(slice(segment, segment + 1)) for segment in range(SEGMENTS)]
        return {orderless: pack(vector(slice(None))), ordered: pack(np.concatenate(by_segment))}


def _batches(pieces: Iterable[Descriptors], frames: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each batch's segment and values."""
    first = 0
    for piece in _gathered(pieces):
        for segment, part in enumerate(segments(piece, SEGMENTS, first, frames)):
            yield from ((segment, piece.values(rows)) for rows in spans(part.stop, ROWS_AT_ONCE, part.start))
        first += piece.frames


def _gathered(pieces: Iterable[Descriptors]) -> Iterator[Descriptors]:
    """Single frames have too few rows for efficient products."""
    held: list[Descriptors] = []
    for piece in pieces:
        held.append(piece)
        if len(held) == 32:
            yield join(held)
            held = []
    if held:
        yield join(held) if len(held) > 1 else held[0]


def encoder(vocabulary: Mapping[str, np.ndarray]) -> Callable[[Descriptors], Arrays]:
    motion = MotionEncoder(vocabulary)
    return lambda clip: motion.encode([clip], clip.frames)


def appearance_views(embeddings: np.ndarray) -> Arrays:
    """From a clip's (frames, d) embeddings: their sum, and the vectors of the time-flexible kernel."""
    pooled = pool_in_time(embeddings, len(embeddings), TimeWeights(tolerance=FISHER_TOLERANCE))
    return {studies.LOOKS: pack(embeddings.sum(axis=0, keepdims=True)), studies.ORDERED_LOOKS: pack(pooled)}
