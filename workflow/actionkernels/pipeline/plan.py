"""From the settings to the jobs of a whole run. Every cluster job imports this again, so it stays light."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from actionkernels.datasets.fetching import cache_folder, local_source
from actionkernels.datasets.fingerprint import fingerprint
from actionkernels.datasets.table import ClipTable
from actionkernels.errors import without_password
from actionkernels.pipeline import layout
from actionkernels.pipeline.best_plan import BestPlan
from actionkernels.pipeline.config import Config
from actionkernels.pipeline.extraction_plan import ExtractionPlan
from actionkernels.pipeline.jobs import Job
from actionkernels.pipeline.paper_plans import PoolingPlan, SequencePlan
from actionkernels.pipeline.study_plan import StudyPlan
from actionkernels.recognition.studies import EXTRACTORS

STUDY_PLANS: dict[str, type[StudyPlan]] = {"sequence_kernels": SequencePlan, "pooling": PoolingPlan, "best": BestPlan}


@dataclass(frozen=True)
class DatasetPlan:
    config: Config
    table: ClipTable

    def extractor(self, study: str) -> str:
        if self.table.content != "video":
            return "imported"
        return self.config.trajectories.method or EXTRACTORS[study]

    @cached_property
    def extractions(self) -> dict[str, ExtractionPlan]:
        return {
            name: ExtractionPlan(self.config, self.table, name) for name in map(self.extractor, self.config.studies)
        }

    @cached_property
    def studies(self) -> dict[str, StudyPlan]:
        return {
            study: STUDY_PLANS[study](self.config, self.table, study, self.extractions[self.extractor(study)])
            for study in self.config.studies
        }

    def estimate(self) -> dict[str, float]:
        """Core seconds and bytes of disk for a run from nothing."""
        extractions, studies = self.extractions.values(), self.studies.values()
        return {
            "extraction_seconds": sum(job.seconds for each in extractions for job in each.shard_jobs.values()),
            "later_seconds": sum(job.seconds for study in studies for job in study.jobs()),
            "disk_bytes": sum(each.disk_bytes for each in extractions) + sum(each.disk_bytes for each in studies),
        }


def previous_table(dataset: str) -> ClipTable | None:
    """Only a short cut past hashing unchanged files, so one that cannot be read is passed over."""
    try:
        return ClipTable.load(layout.at(layout.PREVIOUS_CLIPS, dataset=dataset))
    except (OSError, ValueError, TypeError, KeyError):
        return None


def source_path(dataset: str, source: str | None) -> Path:
    if dataset == "demo" and source is None:
        return Path(layout.DEMO_VIDEOS)
    return local_source(dataset, source, cache_folder())


def _own_places(source: str | None) -> tuple[Path, Path]:
    return Path(layout.DEMO_VIDEOS), Path(source or "").expanduser()


@dataclass(frozen=True)
class Plan:
    config: Config
    _datasets: dict[tuple[str, int], DatasetPlan] = field(default_factory=dict)

    @property
    def dataset_names(self) -> list[str]:
        return [dataset.name for dataset in self.config.datasets]

    @cached_property
    def fetched_names(self) -> list[str]:
        """The datasets that are downloaded or unpacked into the cache."""
        datasets = self.config.datasets
        return [each.name for each in datasets if source_path(each.name, each.source) not in _own_places(each.source)]

    def dataset(self, name: str) -> DatasetPlan:
        """Only once the dataset's clips have been listed."""
        path = layout.at(layout.CLIPS, dataset=name)
        key = name, path.stat().st_mtime_ns
        if key not in self._datasets:
            self._datasets[key] = DatasetPlan(self.config, ClipTable.load(path))
        return self._datasets[key]

    def download_job(self, name: str) -> Job:
        source = self.config.dataset(name).source
        return Job("download", {"dataset": name, "source": source}, depends_on=source_path(name, source).name)

    def disk_job(self) -> Job:
        estimates = {name: self.dataset(name).estimate() for name in self.dataset_names}
        network = self.config.appearance.model if self.config.uses_appearance else None
        return Job("check_disk", {"estimates": estimates, "network": network})

    def demo_job(self) -> Job:
        return Job("render_demo", {**self.config.demo.model_dump(exclude={"descriptors"}), "seed": self.config.seed})

    def listing_options(self, name: str) -> dict:
        return self.config.frames.model_dump() | self.config.own_clips.model_dump()

    def listing_job(self, name: str) -> Job:
        source = self.config.dataset(name).source
        arguments = {"dataset": name, "source": source, "options": self.listing_options(name)}
        path = source_path(name, source)
        if name == "demo" and source is None:
            return Job("list_clips", arguments, [path])
        if name not in self.fetched_names:
            return Job("list_clips", arguments, depends_on=fingerprint(path, previous_table(name)), seconds=900)
        return Job("list_clips", arguments, [layout.at(layout.FETCHED, dataset=name)], path.name, seconds=900)

    def outcome_files(self, names: list[str]) -> list[Path]:
        return [layout.at(layout.OUTCOME, dataset=name, study=study) for name in names for study in self.config.studies]

    def figures_job(self) -> Job:
        job = self.report_job(self.dataset_names, **self.config.figures.model_dump())
        style = Path(self.config.figures.style)
        return replace(job, inputs=[*job.inputs, style]) if style.is_file() else job

    def page_job(self) -> Job:
        settings = self.config.model_dump(exclude={"figures", "shards"})
        for dataset in settings["datasets"]:
            dataset["source"] = dataset["source"] and without_password(dataset["source"])
        return self.report_job(self.dataset_names, settings=settings)

    def report_job(self, names: list[str], **settings: object) -> Job:
        inputs = [*self.outcome_files(names), *(layout.at(layout.CLIPS, dataset=name) for name in names)]
        arguments = {"datasets": names, "studies": self.config.studies, **settings}
        return Job("report", arguments, inputs, seconds=120, data_bytes=1e9)
