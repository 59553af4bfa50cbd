"""What each paper's study puts into a study's jobs."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from actionkernels.pipeline import costs, layout
from actionkernels.pipeline.jobs import Job
from actionkernels.pipeline.study_plan import SHARD_BYTES, StudyPlan
from actionkernels.recognition import studies
from actionkernels.recognition.studies import Method


class PaperPlan(StudyPlan):
    @property
    def _default_scope(self) -> str:
        """Under cross-validation the papers fit one vocabulary, without labels, on all clips."""
        return "per_fold" if self.table.origin == "own" or self.protocol.is_given_split else "shared"


class SequencePlan(PaperPlan):
    _fisher_vectors = 21

    @cached_property
    def methods(self) -> list[Method]:
        return studies.sequence_kernel_methods(self.config.time_weights.model_dump())

    @cached_property
    def _encoding_settings(self) -> dict[str, Any]:
        config = self.config
        time = {"window": config.windows.frames, "stride": config.windows.stride}
        return time | {"time": config.time_weights.model_dump(), "candidates": config.sequence_kernels.candidates}

    @property
    def _multiply_adds(self) -> int:
        """A mixture costs twice what a codebook does."""
        return 3 * self._words * self._width

    @cached_property
    def _encoding_bytes(self) -> float:
        candidates = 6 * self.config.sequence_kernels.candidates * sum(self._rows) / len(self._rows)
        return candidates + 4 * self._words * (self._width + 60)

    def _fold_seconds(self, methods: list[Method]) -> float:
        seconds = super()._fold_seconds(methods)
        if methods[0].rule != "slpsk":
            return seconds
        classes = len(self.table.classes)
        per_row = 5e-7 + self._width * (classes + 8) * costs.SECONDS_PER_MULTIPLY_ADD
        aligning = sum(self._rows) * self.config.sequence_kernels.candidates * per_row
        whitening = classes * (0.1 + 2.5e-4 * len(self.table.clips)) * (self._words / 256) ** 2
        return seconds + (aligning + whitening) * (2 if self.protocol.validation else 1)

    def _evaluate_job(self, scope: str, batch: int, methods: list[Method], folds: list[int]) -> Job:
        job = super()._evaluate_job(scope, batch, methods, folds)
        if methods[0].rule != "slpsk":
            return job
        settings = {"shards": len(self._shards), "relevance": self.config.sequence_kernels.relevance}
        inputs = layout.at(layout.VOCABULARY, **self._place(scope)), *self._shard_files(layout.ENCODINGS, scope)
        per_class = studies.slpsk_bytes(self._words, len(self.table.clips))
        held = min(per_class * len(self.table.classes), studies.SLPSK_BYTES) + 6 * per_class + SHARD_BYTES
        return replace(
            job, arguments=job.arguments | {"slpsk": settings}, inputs=[*job.inputs, *inputs], data_bytes=held
        )


class PoolingPlan(PaperPlan):
    @cached_property
    def methods(self) -> list[Method]:
        return studies.pooling_methods(self._words, self.config.pooling.shells)

    @cached_property
    def _encoding_settings(self) -> dict[str, Any]:
        return self.config.pooling.model_dump(exclude={"words"})

    @property
    def _multiply_adds(self) -> int:
        return sum(self._words) * self._width

    @cached_property
    def _encoding_bytes(self) -> float:
        return 4 * sum(self._words) * (2 + sum(3 * shells + 1 for shells in self.config.pooling.shells))

    @property
    def _occupancy_files(self) -> list[Path]:
        return self._shard_files(layout.ENCODINGS, self._scopes[0])
