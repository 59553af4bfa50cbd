from pkgutil import resolve_name

import numpy as np

from actionkernels.kernels.blocks import PARTS, add_products, mirror
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import read_by_clip, write_arrays
from actionkernels.recognition.studies import Kernel


def compute_grams(batch: int, shards: int, kernels: list[dict], part: int, parts: int, **place: str) -> None:
    """For a packed kernel this is one of `parts` terms of the Gram matrix, not yet scaled to a unit diagonal."""

    def encodings(pattern: str, name: str) -> list[np.ndarray]:
        return list(read_by_clip((layout.at(pattern, **place, shard=shard) for shard in range(shards)), name))

    def gram(kernel: Kernel) -> np.ndarray:
        if kernel.function:
            function = resolve_name(f"actionkernels.kernels.{kernel.function}")
            return function(encodings(layout.ENCODINGS, kernel.encoding), **kernel.options)
        lower = np.empty(0)
        for piece in range(part, PARTS, parts):
            clips = encodings(layout.PACKED, f"{kernel.encoding}#{piece}")
            lower = lower if lower.size else np.zeros((len(clips), len(clips)), np.float32)
            add_products(clips, lower)
        return mirror(lower)

    write_arrays(
        layout.at(layout.GRAMS, **place, batch=batch), ((each["id"], gram(Kernel(**each))) for each in kernels)
    )
