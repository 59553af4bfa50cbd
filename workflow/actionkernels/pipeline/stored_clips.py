"""A dataset's clips, read from the trajectory store one at a time."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from actionkernels.files import read_json
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import discard
from actionkernels.trajectories.descriptors import Descriptors
from actionkernels.trajectories.store import DamagedStore, Store


class StoredClips:
    """In the order of the clip table. A clip that could not be read has no rows, and its cause in `problems`."""

    def __init__(self, dataset: str, extractor: str) -> None:
        self._entries = read_json(layout.at(layout.INDEX, dataset=dataset, extractor=extractor))
        self._open = lru_cache(maxsize=1)(Store)  # the intervals of a recording come one after another
        self.sizes = np.array([entry["rows"] for entry in self._entries])
        self.problems = [entry["problem"] for entry in self._entries]
        self.readable = np.array([not problem for problem in self.problems])
        self.frames = np.array([entry["frames"] for entry in self._entries])

    def __getitem__(self, clip: int) -> Descriptors:
        if self.problems[clip]:
            return self[int(self.readable.argmax())].between(0, 0)
        entry = self._entries[clip]
        try:
            return self._open(Path(entry["store"])).read(entry["start"], entry["end"])
        except DamagedStore as error:
            raise discard(Path(error.path), error.cause) from None
