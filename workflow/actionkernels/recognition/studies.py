"""Every method by id, and the studies that list them. The Snakefile reads this, so it imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

EXTRACTORS = {"sequence_kernels": "idt", "pooling": "dt", "best": "fast"}
SEGMENT_COUNTS = {1: 2, 2: 4, 3: 8}  # by the digit in SLPSK's and SLFK's ids
SLPSK_BYTES = 4 << 30  # SLPSK takes as many classes at a time as fit in this
OCCUPANCY = "occupancy/"  # before a pooling's id, names the encoding that sums its codes by shell
SHELL_POOLINGS = ("bossanova", "boh", "boh_quantile")
JOINT_RULES = ("slpsk", "tuned")  # all methods with such a rule come out of one fit

# The `best` study's views of a clip.
WANG = "wang_fisher"
ORDERLESS, ORDERED = "motion/orderless", "motion/ordered"
MIRRORED_ORDERLESS, MIRRORED_ORDERED = "mirrored/orderless", "mirrored/ordered"
APPEARANCE_VIEWS = LOOKS, ORDERED_LOOKS = "appearance/orderless", "appearance/ordered"


@dataclass(frozen=True)
class Kernel:
    """A cached Gram matrix: `function`, in `actionkernels.kernels`, of one of the study's encodings of each clip.

    Without a function it is the inner product of an encoding too large to hold, which is packed in blocks.
    """

    id: str
    encoding: str
    function: str | None = None
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """How SVMs get their kernel: as the `sum` of cached ones, an `rbf` over one, by `slpsk`, or `tuned` among them."""

    id: str
    kernels: Sequence[Kernel] = ()
    rule: Literal["sum", "rbf", "slpsk", "tuned"] = "sum"


def slpsk_bytes(words: int, clips: int) -> int:
    """What SLPSK holds for one class: for each segment, every clip's vector and the correlation matrix."""
    return max(SEGMENT_COUNTS.values()) * 2 * words * (4 * clips + 16 * words)


def _plain(kernels: Sequence[Kernel], rule: Literal["sum", "rbf"] = "sum") -> list[Method]:
    return [Method(kernel.id, [kernel], rule) for kernel in kernels]


def _packed(name: str) -> Kernel:
    return Kernel(name, name)


def _histogram_kernels(encoding: str, time: dict[str, Any]) -> list[Kernel]:
    def kernel(name: str, view: str, function: str, **options: Any) -> Kernel:
        return Kernel(f"{encoding}/{name}", f"{encoding}/{view}", function, options)

    return [
        kernel("lk", "clip", "whole_clip:lk"),
        kernel("hk", "clip", "whole_clip:hk"),
        kernel("hik", "clip", "whole_clip:hik"),
        kernel("tfk", "windows", "time_flexible:tfk", **time),
        kernel("hk_mtfk", "windows", "time_flexible:hk_mtfk", **time),
        kernel("hik_mtfk", "windows", "time_flexible:hik_mtfk", **time),
        *(kernel(f"slpmk{levels}", "segments", "segment_level:slpmk", levels=levels) for levels in (1, 2, 3)),
    ]


def sequence_kernel_methods(time: dict[str, Any]) -> list[Method]:
    """`time` has the keyword arguments of the time-flexible kernels."""
    kernels = {kernel.id: kernel for encoding in ("cbe", "gmme") for kernel in _histogram_kernels(encoding, time)}
    return [
        *_plain([*kernels.values(), _packed("fisher/ifk_mtfk")]),
        *(Method(f"gmme/slpsk{digit}", rule="slpsk") for digit in SEGMENT_COUNTS),
        *_plain([_packed(f"fisher/slfk{digit}") for digit in SEGMENT_COUNTS]),
        *(
            Method(f"{encoding}/{ordered}+{whole}", [kernels[f"{encoding}/{name}"] for name in (ordered, whole)])
            for encoding in ("cbe", "gmme")
            for ordered in ("tfk", "hk_mtfk", "hik_mtfk")
            for whole in ("lk", "hk", "hik")
        ),
    ]


def pooling_methods(words: Sequence[int], shells: Sequence[int]) -> list[Method]:
    names = ["bow", "soft_bow", *(f"{pooling}{count}" for pooling in SHELL_POOLINGS for count in shells)]
    ids = [f"m{size}/{name}" for size in words for name in names]
    # Inner products after a square root and L2 are Hellinger's kernel.
    return _plain([Kernel(name, name, "whole_clip:hk") for name in ids], "rbf")


def best_methods(mirrors: bool, appearance: bool) -> list[Method]:
    views = [ORDERLESS, ORDERED, *([MIRRORED_ORDERLESS, MIRRORED_ORDERED] if mirrors else [])]
    motion, looks = [*map(_packed, views)], [*map(_packed, APPEARANCE_VIEWS if appearance else ())]
    alone = [Method("motion", motion, "tuned"), Method("appearance", looks, "tuned")] if appearance else []
    return [Method(WANG, [_packed(WANG)], "tuned"), *alone, Method("best", motion + looks, "tuned")]
