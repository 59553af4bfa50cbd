"""The jobs of one study on one dataset. Small work is batched and large work is split; neither changes a score."""

import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from actionkernels.datasets.table import ClipTable, Protocol
from actionkernels.pipeline import costs, layout
from actionkernels.pipeline.config import Config
from actionkernels.pipeline.digests import digest
from actionkernels.pipeline.extraction_plan import ExtractionPlan
from actionkernels.pipeline.jobs import Job, divide
from actionkernels.recognition.studies import JOINT_RULES, Kernel, Method

JOB_SECONDS = 120  # long enough to be worth starting, and short enough to spread over a cluster
SHARD_BYTES = 400e6
MOST_JOBS = 300  # in one stage
LARGE = 1000  # clips, past which each Gram matrix gets a job, and a packed one several
PACKED_JOBS = 4


@dataclass(frozen=True)
class StudyPlan(ABC):
    """Each study has a subclass, which lists its methods and sizes its encodings."""

    config: Config
    table: ClipTable
    study: str
    extraction: ExtractionPlan

    _fisher_vectors: ClassVar[int] = 0  # of 2 K d values, that a clip's packed encodings hold

    @property
    @abstractmethod
    def methods(self) -> list[Method]: ...

    @property
    @abstractmethod
    def _multiply_adds(self) -> int:
        """To assign one descriptor to its words."""

    @property
    def _encoding_settings(self) -> dict[str, Any]:
        return {}

    @property
    def _encoding_bytes(self) -> float:
        """Of an average clip's encodings that are not packed."""
        return 0

    @property
    def _default_scope(self) -> str:
        return "per_fold"

    @property
    def _occupancy_files(self) -> list[Path]:
        return []

    @property
    def protocol(self) -> Protocol:
        return self.table.protocols[self.study]

    @cached_property
    def vocabulary_scope(self) -> str:
        return self.config.vocabulary.scope or self._default_scope

    @cached_property
    def folds_by_scope(self) -> dict[str, list[int]]:
        folds = list(range(self.protocol.fold_count))
        if self.vocabulary_scope == "shared":
            return {layout.SHARED: folds}
        return {layout.scope_of(fold): [fold] for fold in folds}

    @property
    def _scopes(self) -> list[str]:
        return list(self.folds_by_scope)

    @cached_property
    def _words(self) -> Any:
        return getattr(self.config, self.study).words

    def _fitted_words(self, scope: str) -> Any:
        return self._words

    @cached_property
    def _rows(self) -> list[float]:
        """An estimate for each clip."""
        table, rows = self.table, self.extraction.rows
        whole = (rows.get(table.recordings[clip.recording].digest, 0) for clip in table.clips)
        return [count * costs.share_of_recording(table, clip) for count, clip in zip(whole, table.clips, strict=True)]

    @cached_property
    def _width(self) -> int:
        return costs.width(self.table)

    @property
    def _row_seconds(self) -> float:
        return self._multiply_adds * costs.SECONDS_PER_MULTIPLY_ADD + 1e-6

    @property
    def _packed_bytes(self) -> float:
        """Of one clip."""
        if not self._fisher_vectors:  # pooling, whose words are a list
            return 0
        return self._fisher_vectors * 2 * self._words * self._width * costs.FISHER_OCCUPANCY

    def _place(self, scope: str) -> dict[str, str]:
        return {"dataset": self.table.name, "study": self.study, "scope": scope}

    def _source(self, scope: str) -> dict[str, str]:
        return self._place(scope) | {"extractor": self.extraction.extractor}

    def vocabulary_job(self, scope: str) -> Job:
        is_demo = self.table.origin == "demo"
        count = self.config.demo.descriptors if is_demo else self.config.vocabulary.descriptors
        fold = layout.fold_of(scope)
        seconds = 27 * min(count, sum(self._rows)) * self._row_seconds + 5e-7 * sum(self._rows)
        return Job(
            "fit_vocabulary",
            {**self._source(scope), "words": self._fitted_words(scope), "descriptors": count, "seed": self.config.seed},
            [self.extraction.index],
            None if fold is None else [each == fold for each in self.protocol.folds],
            seconds=seconds,
            threads=4 if seconds > 30 and len(self.folds_by_scope) == 1 else 1,
            data_bytes=10 * count * self._width + 3 * max(self._rows) * self._width,
        )

    @cached_property
    def _shards(self) -> list[list[int]]:
        clips, scopes = len(self.table.clips), len(self.folds_by_scope)
        seconds = sum(self._rows) * self._row_seconds
        wanted = max(seconds / JOB_SECONDS, clips * (self._packed_bytes + self._encoding_bytes) / SHARD_BYTES)
        if scopes == 1 and seconds > 20:
            wanted = 2 * math.ceil(wanted / 2)  # keeps both cores of a laptop busy
        return divide(range(clips), self.config.shards or min(wanted, MOST_JOBS // scopes))

    def encode_job(self, scope: str, shard: int) -> Job:
        clips = self._shards[shard]
        rows = self._rows[clips[0] : clips[-1] + 1]
        span = {"shard": shard, "first": clips[0], "stop": clips[-1] + 1}
        return Job(
            "encode",
            {**self._source(scope), **span, "settings": self._encoding_settings},
            [self.extraction.index, layout.at(layout.VOCABULARY, **self._place(scope))],
            seconds=sum(rows) * self._row_seconds + 2e-8 * self._packed_bytes * len(clips),
            data_bytes=2 * len(clips) * (self._packed_bytes + self._encoding_bytes) + 4 * max(rows) * self._width,
        )

    def _shard_files(self, pattern: str, scope: str) -> list[Path]:
        return [layout.at(pattern, **self._place(scope), shard=shard) for shard in range(len(self._shards))]

    @cached_property
    def _kernels(self) -> list[Kernel]:
        return list({kernel.id: kernel for method in self.methods for kernel in method.kernels}.values())

    @cached_property
    def gram_batches(self) -> list[tuple[list[Kernel], int, int]]:
        """The kernels of each job, and which part of how many it sums."""
        dense = [kernel for kernel in self._kernels if kernel.function]
        packed = [kernel for kernel in self._kernels if not kernel.function]
        if len(self.table.clips) <= LARGE:
            return [(batch, 0, 1) for batch in (dense, packed) if batch]
        if len(self.folds_by_scope) > 1:  # the folds already spread the work
            return [(batch, 0, 1) for batch in (*divide(dense, 4), *divide(packed, 4))]
        parts = [([kernel], part, PACKED_JOBS) for kernel in packed for part in range(PACKED_JOBS)]
        return [*(([kernel], 0, 1) for kernel in dense), *parts]

    def gram_job(self, scope: str, batch: int) -> Job:
        kernels, part, parts = self.gram_batches[batch]
        encoding = self.encode_job(scope, 0)
        clips, is_packed = len(self.table.clips), not kernels[0].function
        share = len(kernels) / sum(not each.function for each in self._kernels) / parts if is_packed else 0
        multiply_adds = clips**2 / 2 * (share * self._packed_bytes if is_packed else 5e4 * len(kernels))
        work = {"kernels": [asdict(kernel) for kernel in kernels], "part": part, "parts": parts}
        return Job(
            "compute_grams",
            {**self._place(scope), "batch": batch, "shards": len(self._shards), **work},
            [*encoding.inputs, *self._shard_files(layout.PACKED if is_packed else layout.ENCODINGS, scope)],
            (encoding.arguments, encoding.key()),  # a temporary input, once deleted, cannot show that it has changed
            seconds=multiply_adds * costs.SECONDS_PER_MULTIPLY_ADD + 1e-8 * clips * self._packed_bytes * share,
            data_bytes=20 * clips**2 + clips * (self._packed_bytes / 10 if is_packed else 2e5),
        )

    def _fold_seconds(self, methods: list[Method]) -> float:
        return len(methods) * costs.svm_seconds(self.table) * (3 if self.protocol.validation else 1)

    def evaluation_batches(self, scope: str) -> list[tuple[list[Method], list[int]]]:
        folds = self.folds_by_scope.get(scope, [])
        most = max(MOST_JOBS // len(self.folds_by_scope) // 2, 1)
        batches = []
        if joint := [method for method in self.methods if method.rule in JOINT_RULES]:
            wanted = min(len(folds) * self._fold_seconds(joint) / (JOB_SECONDS / 2), most)
            batches += [(joint, some) for some in divide(folds, wanted)]
        if cached := [method for method in self.methods if method not in joint]:
            wanted = min(len(folds) * self._fold_seconds(cached) / JOB_SECONDS, most)
            for methods in divide(cached, wanted):
                batches += [(methods, some) for some in divide(folds, wanted // len(cached))]
        return batches

    def _grams(self, methods: list[Method]) -> dict[str, list[int]]:
        """By kernel id, the batches that hold its parts."""
        return {
            kernel.id: [batch for batch, (kernels, _, _) in enumerate(self.gram_batches) if kernel in kernels]
            for method in methods
            for kernel in method.kernels
        }

    def _gram_files(self, grams: dict[str, list[int]], scope: str) -> list[Path]:
        batches = sorted({batch for parts in grams.values() for batch in parts})
        return [layout.at(layout.GRAMS, **self._place(scope), batch=batch) for batch in batches]

    @cached_property
    def _labelling(self) -> str:
        clips = [(clip.labels, clip.group) for clip in self.table.clips]
        return digest(clips, self.protocol.folds, self.protocol.validation)

    def evaluate_job(self, scope: str, batch: int) -> Job:
        return self._evaluate_job(scope, batch, *self.evaluation_batches(scope)[batch])

    def _evaluate_job(self, scope: str, batch: int, methods: list[Method], folds: list[int]) -> Job:
        grams, clips = self._grams(methods), len(self.table.clips)
        listed = [{"id": each.id, "rule": each.rule, "kernels": [k.id for k in each.kernels]} for each in methods]
        arguments = {**self._source(scope), "batch": batch, "methods": listed, "folds": folds, "grams": grams}
        inputs = [self.extraction.index, *self._gram_files(grams, scope)]
        data_bytes = (16.0 + 8 * max(len(method.kernels) for method in methods)) * clips**2
        arguments["penalty"] = self.config.svm.C
        return Job("evaluate", arguments, inputs, self._labelling, len(folds) * self._fold_seconds(methods), data_bytes)

    @cached_property
    def outcome_job(self) -> Job:
        batches = {scope: len(self.evaluation_batches(scope)) for scope in self.folds_by_scope}
        inputs = [
            layout.at(layout.DECISIONS, **self._place(scope), batch=batch)
            for scope, count in batches.items()
            for batch in range(count)
        ]
        occupancy = self._occupancy_files
        arguments = {"dataset": self.table.name, "study": self.study, "extractor": self.extraction.extractor}
        arguments |= {"vocabulary_scope": self.vocabulary_scope}
        work = {"batches": batches, "methods": [method.id for method in self.methods], "shards": len(occupancy)}
        size = 8 * len(self.methods) * len(self.table.clips) * len(self.table.classes)
        names = [clip.name for clip in self.table.clips]
        return Job("collect", arguments | work, inputs + occupancy, names, data_bytes=size)

    def gram_files(self) -> list[Path]:
        return [file for scope in self.folds_by_scope for file in self._gram_files(self._grams(self.methods), scope)]

    def jobs(self) -> list[Job]:
        jobs = []
        for scope in self._scopes:
            jobs += [self.vocabulary_job(scope), *(self.encode_job(scope, n) for n in range(len(self._shards)))]
            jobs += [self.gram_job(scope, batch) for batch in range(len(self.gram_batches))]
            jobs += [self.evaluate_job(scope, batch) for batch in range(len(self.evaluation_batches(scope)))]
        return jobs

    @property
    def disk_bytes(self) -> float:
        """At worst: every scope's temporary files at once."""
        clips = len(self.table.clips)
        grams = 4 * clips**2 * sum(len(kernels) for kernels, _, _ in self.gram_batches)
        return len(self._scopes) * (grams + clips * (self._packed_bytes + self._encoding_bytes))
