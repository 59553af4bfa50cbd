from collections.abc import Iterator
from pkgutil import resolve_name

import numpy as np

from actionkernels.kernels.blocks import PARTS, packed_gram
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import read_by_clip, write_arrays
from actionkernels.recognition.studies import APPEARANCE_VIEWS, Kernel


def _read(pattern: str, name: str, shards: int, place: dict[str, str]) -> list[np.ndarray]:
    return list(read_by_clip((layout.at(pattern, **place, shard=shard) for shard in range(shards)), name))


def packed_parts(
    name: str, shards: int, place: dict[str, str], part: int = 0, parts: int = 1
) -> Iterator[list[np.ndarray]]:
    """Every clip's records of a packed encoding, for one share of its blocks after another."""
    if name in APPEARANCE_VIEWS:
        yield _read(layout.APPEARANCE, name, shards, place)
    else:
        yield from (_read(layout.PACKED, f"{name}#{piece}", shards, place) for piece in range(part, PARTS, parts))


def compute_grams(batch: int, shards: int, kernels: list[dict], part: int, parts: int, **place: str) -> None:
    """For a packed kernel this is one of `parts` terms of the Gram matrix, not yet scaled to a unit diagonal."""

    def gram(kernel: Kernel) -> np.ndarray:
        if not kernel.function:
            return packed_gram(packed_parts(kernel.encoding, shards, place, part, parts))
        function = resolve_name(f"actionkernels.kernels.{kernel.function}")
        return function(_read(layout.ENCODINGS, kernel.encoding, shards, place), **kernel.options)

    grams = ((kernel["id"], gram(Kernel(**kernel))) for kernel in kernels)
    write_arrays(layout.at(layout.GRAMS, **place, batch=batch), grams)
