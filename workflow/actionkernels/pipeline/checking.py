"""What happens before any computing: the clips are listed, and every problem with them is reported."""

from collections import Counter
from collections.abc import Iterator

from actionkernels.datasets.fetching import cache_folder, is_fetched
from actionkernels.datasets.listing import list_clips
from actionkernels.datasets.table import ClipTable
from actionkernels.encoding.appearance import require_extra
from actionkernels.pipeline import layout
from actionkernels.pipeline.config import Config
from actionkernels.pipeline.estimates import describe, require_disk
from actionkernels.pipeline.plan import DatasetPlan, Plan, previous_table, source_path


def list_dataset(dataset: str, source: str | None, options: dict) -> ClipTable:
    table = list_clips(dataset, source_path(dataset, source), previous_table(dataset), **options)
    table.save(layout.at(layout.PREVIOUS_CLIPS, dataset=dataset))
    return table


def check_datasets(config: Config) -> Iterator[str]:
    """Lines that describe each dataset and what running it will cost. Problems are raised."""
    plan, disk_bytes = Plan(config), 0.0
    for dataset in config.datasets:
        name, source = dataset.name, dataset.source
        is_made_by_a_run = name in plan.fetched_names and not is_fetched(name, source, cache_folder())
        if is_made_by_a_run or (source is None and not source_path(name, source).exists()):
            yield f"{name}: not on this machine yet; `actionkernels run download` gets it."
            continue
        table = list_dataset(name, source, plan.listing_options(name))
        estimate = DatasetPlan(config, table).estimate()
        disk_bytes += estimate["disk_bytes"]
        yield from _describe(table, config.studies)
        yield f"  {describe(estimate)}"
    if config.uses_appearance:
        require_extra()
    require_disk(disk_bytes, plan.dataset_names)
    yield "No problem stands in the way of a run."


def _describe(table: ClipTable, studies: list) -> Iterator[str]:
    counts = Counter(label for clip in table.clips for label in clip.labels)
    yield f"{table.title}: {len(table.clips)} clips in {len(table.classes)} classes; results go to results/{table.name}"
    yield "  Classes: " + ", ".join(f"{label} ({counts[label]})" for label in table.classes)
    for description in dict.fromkeys(table.protocols[study].description for study in studies):
        yield f"  Protocol: {description}" + (f"; {table.caveat}" if table.caveat else "")
    if table.max_short_side and table.frame_rate:
        yield f"  Frames: a short side of at most {table.max_short_side}, at {table.frame_rate:.4g} a second"
    yield from (f"  Note: {note}" for note in table.notes)
    yield from (f"  Skipped: {clip.name}: {table.recordings[clip.recording].problem}" for clip in table.skipped)
