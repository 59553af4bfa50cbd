"""What the `best` study adds to a study's jobs: embeddings of frames, and the trained model."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from actionkernels.errors import UserError
from actionkernels.pipeline import costs, layout
from actionkernels.pipeline.digests import code_digest, digest
from actionkernels.pipeline.jobs import Job, divide
from actionkernels.pipeline.study_plan import JOB_SECONDS, MOST_JOBS, StudyPlan
from actionkernels.recognition import studies
from actionkernels.recognition.studies import APPEARANCE_VIEWS, WANG, Kernel, Method

NETWORK_BYTES = 2e9
TUNING_FITS = 55  # of SVMs a class, over all candidates and inner folds


class BestPlan(StudyPlan):
    _fisher_vectors = 10

    @property
    def _has_appearance(self) -> bool:
        if self.config.appearance.enabled and self.table.content != "video":
            raise UserError(f"`appearance` needs video, and {self.table.name} holds precomputed features")
        return self.config.appearance.enabled

    @cached_property
    def methods(self) -> list[Method]:
        return studies.best_methods(mirrors=self.table.content != "vectors", appearance=self._has_appearance)

    @property
    def _scopes(self) -> list[str]:
        return list(dict.fromkeys([*self.folds_by_scope, layout.SHARED]))

    @property
    def _multiply_adds(self) -> int:
        """Twice for the mirror image, and about half as much again for PCA."""
        return (2 * self._words + self.config.best.baseline_words + 128) * self._width

    def _fitted_words(self, scope: str) -> Any:
        """Where only the model is trained, the baseline is left out."""
        return [self._words, self.config.best.baseline_words] if scope in self.folds_by_scope else [self._words]

    def _fold_seconds(self, methods: list[Method]) -> float:
        return TUNING_FITS * costs.svm_seconds(self.table)

    @cached_property
    def gram_batches(self) -> list[tuple[list[Kernel], int, int]]:
        looks = [kernel for kernel in self._kernels if kernel.id in APPEARANCE_VIEWS]
        motion = [kernel for kernel in self._kernels if kernel not in looks]
        return [(kernels, 0, 1) for kernels in (motion, looks) if kernels]

    def gram_job(self, scope: str, batch: int) -> Job:
        job, (kernels, _, _) = super().gram_job(scope, batch), self.gram_batches[batch]
        if kernels[0].id in APPEARANCE_VIEWS:
            files = self._appearance_files
            return replace(job, arguments=job.arguments | {"shards": len(files)}, inputs=files, depends_on=None)
        wanted = [asdict(kernel) for kernel in kernels if kernel.id != WANG or scope in self.folds_by_scope]
        return replace(job, arguments=job.arguments | {"kernels": wanted})

    @cached_property
    def _appearance_shards(self) -> list[list[int]]:
        if not self._has_appearance:
            return []
        clips = len(self.table.clips)
        seconds = clips * self.config.appearance.frames * costs.SECONDS_PER_EMBEDDING
        return divide(range(clips), self.config.shards or min(seconds / JOB_SECONDS, MOST_JOBS))

    @property
    def _appearance_files(self) -> list[Path]:
        shards = range(len(self._appearance_shards))
        return [layout.at(layout.APPEARANCE, dataset=self.table.name, shard=shard) for shard in shards]

    def embed_job(self, shard: int) -> Job:
        clips, settings = self._appearance_shards[shard], self.config.appearance.model_dump(exclude={"enabled"})
        folder = Path(settings["model"]).expanduser()
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.*"))]
        arguments = {"dataset": self.table.name, "extractor": self.extraction.extractor, "shard": shard}
        arguments |= {"first": clips[0], "stop": clips[-1] + 1, "key": digest(code_digest("embed"), settings, files)}
        seconds = 20 + len(clips) * settings["frames"] * costs.SECONDS_PER_EMBEDDING
        return Job("embed", arguments | settings, [self.extraction.index], seconds=seconds, data_bytes=NETWORK_BYTES)

    @cached_property
    def model_job(self) -> Job:
        scope, appearance = layout.SHARED, self.config.appearance
        grams = {view: batches for view, batches in self._grams(self.methods).items() if view != WANG}
        shards = {view: len(self._appearance_shards if view in APPEARANCE_VIEWS else self._shards) for view in grams}
        looks = {"appearance_model": appearance.model, "appearance_frames": appearance.frames}
        reading = self.extraction.settings | (looks if appearance.enabled else {})
        inputs = [
            self.extraction.index,
            *(layout.at(pattern, **self._place(scope)) for pattern in (layout.VOCABULARY, layout.OUTCOME)),
            *self._gram_files(grams, scope),
            *self._shard_files(layout.PACKED, scope),
            *self._appearance_files,
        ]
        arguments = {**self._source(scope), "grams": grams, "shards": shards, "penalty": self.config.svm.C}
        clips = len(self.table.clips)
        return Job(
            "train_model",
            arguments | {"inputs": reading},
            inputs,
            (self._labelling, self.table.background),
            seconds=self._fold_seconds(self.methods) + 0.01 * clips,
            data_bytes=60 * clips**2 + clips * self._packed_bytes,
        )

    def jobs(self) -> list[Job]:
        return [*super().jobs(), *map(self.embed_job, range(len(self._appearance_shards))), self.model_job]
