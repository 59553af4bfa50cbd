"""The jobs that fill one dataset's trajectory store."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from actionkernels.datasets.table import ClipTable, Recording
from actionkernels.pipeline import costs, layout
from actionkernels.pipeline.config import Config
from actionkernels.pipeline.digests import code_digest, digest
from actionkernels.pipeline.jobs import Job

SHARD_SECONDS = 120
MOST_SHARDS = 256


@dataclass(frozen=True)
class ExtractionPlan:
    config: Config
    table: ClipTable
    extractor: str

    @cached_property
    def wildcards(self) -> dict[str, str]:
        return {"dataset": self.table.name, "extractor": self.extractor}

    @property
    def index(self) -> Path:
        return layout.at(layout.INDEX, **self.wildcards)

    @cached_property
    def settings(self) -> dict:
        """All that a store depends on, besides its recording and the code."""
        cap = self.config.trajectories.max_per_frame
        frames = {"max_short_side": self.table.max_short_side, "frame_rate": self.table.frame_rate}
        return frames | {"max_per_frame": cap, "seed": self.config.seed if cap else 0}

    @cached_property
    def key(self) -> str:
        return digest(code_digest("extract"), self.settings)

    @cached_property
    def recordings(self) -> dict[str, Recording]:
        """By digest: identical files are extracted once."""
        return {recording.digest: recording for recording in self.table.recordings if not recording.problem}

    @cached_property
    def rows(self) -> dict[str, float]:
        """By digest, an estimate."""
        cap = self.config.trajectories.max_per_frame
        return {key: costs.recording_rows(self.table, each, cap) for key, each in self.recordings.items()}

    @property
    def disk_bytes(self) -> float:
        return sum(self.rows.values()) * costs.width(self.table) * (4 if self.table.content == "vectors" else 1)

    def _seconds(self, digests: list[str]) -> float:
        return sum(costs.extraction_seconds(self.table, self.recordings[key], self.extractor) for key in digests)

    @cached_property
    def _shard_count(self) -> int:
        # A power of two, so that a few more recordings rarely deal the others out anew.
        wanted = max(self._seconds(list(self.recordings)) / SHARD_SECONDS, 2)
        return self.config.shards or min(2 ** math.ceil(math.log2(wanted)), MOST_SHARDS)

    @cached_property
    def _shards(self) -> dict[int, list[str]]:
        shards: dict[int, list[str]] = {}
        for key in sorted(self.recordings):
            shards.setdefault(layout.shard_of(key, self._shard_count), []).append(key)
        return dict(sorted(shards.items()))

    @cached_property
    def shard_jobs(self) -> dict[int, Job]:
        jobs = {}
        for shard, digests in self._shards.items():
            pixels = max(costs.frame_pixels(self.table, self.recordings[key]) for key in digests)
            jobs[shard] = Job(
                "extract",
                {**self.wildcards, "shard": shard, "shards": self._shard_count, "key": self.key, **self.settings},
                depends_on=digests,
                seconds=self._seconds(digests),
                data_bytes=max(pixels * costs.EXTRACTION_BYTES_PER_PIXEL, 2e8),
            )
        return jobs

    @cached_property
    def index_job(self) -> Job:
        table = self.table
        strict = table.origin == "own" and not self.config.own_clips.skip_unreadable
        return Job(
            "extract",
            {**self.wildcards, "shards": list(self._shards), "stop_if_unreadable": strict},
            [layout.at(layout.STORE_LIST, **self.wildcards, shard=shard) for shard in self._shards],
            [(table.recordings[clip.recording].digest, clip.start, clip.end) for clip in table.clips],
            seconds=2e-3 * len(table.clips),
        )
