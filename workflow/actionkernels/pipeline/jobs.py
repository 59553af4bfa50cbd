"""What a rule needs to know about one job."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from actionkernels.pipeline.digests import code_digest, digest

Item = TypeVar("Item")

BASE_MEGABYTES = 700  # the interpreter, the libraries and Numba's compiler
SLOWNESS = 4  # time limits allow for a machine this many times slower than the one that costs.py was measured on


@dataclass(frozen=True)
class Job:
    """A call of a stage. It reruns when its `arguments`, its stage's code or what it `depends_on` changes."""

    code: str  # a key of STAGE_CODE
    arguments: dict[str, Any]
    inputs: Sequence[Path] = ()
    depends_on: object = field(default=None, repr=False)  # the part of the clip table that it reads
    seconds: float = 0  # on one core
    data_bytes: float = 0  # in memory at once
    threads: int = 1

    def command_argument(self) -> str:
        return json.dumps({"code": self.code, **self.arguments}, separators=(",", ":"))

    def key(self) -> str:
        return digest(code_digest(self.code), self.depends_on)

    def megabytes(self, attempt: int) -> int:
        return math.ceil(BASE_MEGABYTES + self.data_bytes / 2**20) * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        return math.ceil(10 + SLOWNESS * self.seconds / 60) * 2 ** (attempt - 1)


def divide(items: Iterable[Item], parts: float) -> list[list[Item]]:
    """Consecutive, nearly equal runs: `parts` of them rounded up, but at least one and none empty."""
    items = list(items)
    count = min(max(math.ceil(parts), 1), len(items))
    return [items[len(items) * part // count : len(items) * (part + 1) // count] for part in range(count)]
