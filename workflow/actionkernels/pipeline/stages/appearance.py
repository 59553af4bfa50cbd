from contextlib import suppress

import numpy as np

from actionkernels.datasets.table import Clip, ClipTable
from actionkernels.encoding.appearance import PROBE, Embedder, embed_interval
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
    embedder = Embedder(model)

    def embeddings(clip: Clip) -> np.ndarray:
        recording = table.recordings[clip.recording]
        path = layout.at(
            layout.EMBEDDINGS, dataset=dataset, key=key, digest=digest(recording.digest, clip.start, clip.end)
        )
        with suppress(FileNotFoundError, FileError):
            if embedder.gave((kept := read_arrays(path))[PROBE]):
                return kept["embeddings"]
        interval = clip.start or 0, clip.end or recording.seconds
        vectors = embed_interval(embedder, table.location(recording), *interval, frames)
        write_arrays(path, [("embeddings", vectors), (PROBE, embedder.probe)])
        return vectors

    unreadable = np.zeros((frames, len(embedder.probe)), np.float32)
    vectors = (embeddings(table.clips[n]) if readable[n] else unreadable for n in range(first, stop))
    views = [appearance_views(each) | {PROBE: embedder.probe} for each in vectors]
    write_by_clip(layout.at(layout.APPEARANCE, dataset=dataset, shard=shard), views)
