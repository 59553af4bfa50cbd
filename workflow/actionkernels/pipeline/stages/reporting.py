import csv
import platform
from collections import defaultdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from actionkernels.datasets.table import ClipTable
from actionkernels.evaluation.outcome import Outcome
from actionkernels.pipeline import layout
from actionkernels.pipeline.stages.outcomes import read_outcome

LIBRARIES = (
    *("actionkernels", "snakemake", "numpy", "scipy", "numba", "scikit-learn", "opencv-python-headless", "av"),
    *("torch", "transformers"),
)
TIMED_STAGES = ("extract", "embed", "fit_vocabulary", "encode", "compute_grams", "evaluate", "train_model")


def _outcomes(datasets: list[str], studies: list[str]) -> list[Outcome]:
    tables = [ClipTable.load(layout.at(layout.CLIPS, dataset=dataset)) for dataset in datasets]
    return [read_outcome(table, study) for table in tables for study in studies]


def score(datasets: list[str], studies: list[str]) -> None:
    from actionkernels.report.scores import write_scores

    write_scores(_outcomes(datasets, studies), Path(layout.SCORES))


def list_predictions(datasets: list[str], studies: list[str]) -> None:
    from actionkernels.report.scores import write_predictions

    write_predictions(_outcomes(datasets, studies), layout.at(layout.PREDICTIONS, dataset=datasets[0]))


def tabulate(datasets: list[str], studies: list[str]) -> None:
    from actionkernels.report.tables import write_tables

    write_tables(_outcomes(datasets, studies), Path(layout.TABLES))


def draw_figures(datasets: list[str], studies: list[str], style: str, formats: list[str]) -> None:
    from actionkernels.report.figures import write_figures

    write_figures(_outcomes(datasets, studies), Path(layout.FIGURES), style, formats)


def write_report(datasets: list[str], studies: list[str], settings: dict) -> None:
    from actionkernels.report.page import write_page

    outcomes = _outcomes(datasets, studies)
    write_page(outcomes, Path(layout.REPORT), Path(layout.FIGURES), settings, _versions(), _stage_seconds(outcomes))


def _versions() -> dict[str, str]:
    versions = {"Python": platform.python_version()}
    for library in LIBRARIES:
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            continue
    return versions


def _stage_seconds(outcomes: list[Outcome]) -> dict[str, float]:
    """Wall time summed over jobs, as Snakemake recorded it when each last ran."""
    folders = {
        layout.at(layout.TIMES, dataset=outcome.table.name) / folder
        for outcome in outcomes
        for folder in (outcome.study, outcome.extractor)
    }
    seconds: dict[str, float] = defaultdict(float)
    for stage in TIMED_STAGES:
        for file in (file for folder in folders for file in folder.glob(f"{stage}.*tsv")):
            rows = csv.DictReader(file.read_text().splitlines(), delimiter="\t")
            seconds[stage] += sum(float(row["s"]) for row in rows)
    return dict(seconds)
