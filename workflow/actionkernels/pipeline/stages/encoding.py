from importlib import import_module
from types import ModuleType

import numpy as np

from actionkernels.datasets.table import ClipTable
from actionkernels.encoding.sampling import draw_sample
from actionkernels.kernels.blocks import divide_blocks, is_packed
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import read_arrays, write_arrays, write_by_clip
from actionkernels.pipeline.stored_clips import StoredClips

STUDY_MODULES = {"sequence_kernels": "sequence_study", "pooling": "pooling_study", "best": "best_study"}


def _module(study: str) -> ModuleType:
    return import_module(f"actionkernels.recognition.{STUDY_MODULES[study]}")


def fit_vocabulary(
    extractor: str, words: int | list[int], descriptors: int, seed: int, threads: int, **place: str
) -> None:
    clips = StoredClips(place["dataset"], extractor)
    folds = np.array(ClipTable.load(layout.at(layout.CLIPS, **place)).protocols[place["study"]].folds)
    visible = np.flatnonzero((folds != layout.fold_of(place["scope"])) & (clips.sizes > 0))
    stream = (clips[clip] for clip in visible.tolist())
    sample = draw_sample(stream, clips.sizes[visible].tolist(), descriptors, int(np.max(words)), seed)
    vocabulary = _module(place["study"]).fit_vocabulary(sample, words=words, seed=seed, threads=threads)
    write_arrays(layout.at(layout.VOCABULARY, **place), vocabulary.items())


def encode(extractor: str, shard: int, first: int, stop: int, settings: dict, **place: str) -> None:
    """Packed encodings go to a temporary file, in parts that `compute_grams` can hold for all clips at once."""
    clips = StoredClips(place["dataset"], extractor)
    encoder = _module(place["study"]).encoder(read_arrays(layout.at(layout.VOCABULARY, **place)), **settings)
    small, large = [], []
    for clip in range(first, stop):
        encoded = encoder(clips[clip])
        small.append({name: array for name, array in encoded.items() if not is_packed(array)})
        packed = {name: divide_blocks(array) for name, array in encoded.items() if is_packed(array)}
        large.append({f"{name}#{n}": part for name, parts in packed.items() for n, part in enumerate(parts)})
    write_by_clip(layout.at(layout.PACKED, **place, shard=shard), large)
    write_by_clip(layout.at(layout.ENCODINGS, **place, shard=shard), small)
