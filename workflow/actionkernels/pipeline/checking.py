"""What happens before any computing: the clips are listed, and every problem with them is reported."""

from actionkernels.datasets.listing import list_clips
from actionkernels.datasets.table import ClipTable
from actionkernels.pipeline import layout
from actionkernels.pipeline.plan import previous_table, source_path


def list_dataset(dataset: str, source: str | None, options: dict) -> ClipTable:
    table = list_clips(dataset, source_path(dataset, source), previous_table(dataset), **options)
    table.save(layout.at(layout.PREVIOUS_CLIPS, dataset=dataset))
    return table
