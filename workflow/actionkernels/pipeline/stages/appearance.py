from functools import cache

import numpy as np

from actionkernels.datasets.table import Clip, ClipTable
from actionkernels.encoding.appearance import Embedder, embed_interval
from actionkernels.errors import FileError
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import read_arrays, write_arrays, write_by_clip
from actionkernels.pipeline.digests import digest
from actionkernels.pipeline.stored_clips import StoredClips
from actionkernels.recognition.best_study import appearance_views


def embed(dataset: str, extractor: str, shard: int, first: int, stop: int, model: str, frames: int, key: str) -> None:
    """Embeddings are kept by content, as trajectories are, so that a changed shard redoes only new clips."""
    table = ClipTable.load(layout.at(layout.CLIPS, dataset=dataset))
    readable = StoredClips(dataset, extractor).readable
    embedder = cache(lambda: Embedder(model))

    def embeddings(clip: Clip) -> np.ndarray:
        recording = table.recordings[clip.recording]
        path = layout.at(
            layout.EMBEDDINGS, dataset=dataset, key=key, digest=digest(recording.digest, clip.start, clip.end)
        )
        try:
            return read_arrays(path)["embeddings"]
        except (FileNotFoundError, FileError):
            interval = clip.start or 0, clip.end or recording.seconds
            vectors = embed_interval(embedder(), table.location(recording), *interval, frames)
        write_arrays(path, [("embeddings", vectors)])
        return vectors

    stand_in = table.clips[readable.argmax()]  # gives an unreadable clip's zeros their shape
    vectors = (embeddings(table.clips[n]) if readable[n] else 0 * embeddings(stand_in) for n in range(first, stop))
    write_by_clip(layout.at(layout.APPEARANCE, dataset=dataset, shard=shard), [*map(appearance_views, vectors)])
