"""Clears up after a run that was killed, and notices lost store files, before Snakemake plans anything."""

import json
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from actionkernels.datasets.fetching import cache_folder, is_fetched
from actionkernels.files import PARTIAL_PREFIX
from actionkernels.pipeline import layout
from actionkernels.pipeline.plan import Plan

# The system releases this when the process ends, however it ends; Snakemake's own locks outlive a killed run.
_RUNNING = FileLock(".snakemake/actionkernels.lock")


def recover(plan: Plan) -> None:
    try:
        _RUNNING.acquire(blocking=False)
    except Timeout:
        return  # another run is alive here, and Snakemake's locks decide what this one may do
    shutil.rmtree(".snakemake/locks", ignore_errors=True)
    for partial in Path(layout.RESULTS).rglob(f"{PARTIAL_PREFIX}*"):
        partial.unlink(missing_ok=True)
    for dataset in plan.fetched_names:
        if not is_fetched(dataset, plan.config.dataset(dataset).source, cache_folder()):
            layout.at(layout.FETCHED, dataset=dataset).unlink(missing_ok=True)
    for dataset in plan.dataset_names:
        for listing in Path().glob(layout.STORE_LIST.format(dataset=dataset, extractor="*", shard="*")):
            if not _is_whole(listing):
                listing.unlink()
                listing.with_name(Path(layout.INDEX).name).unlink(missing_ok=True)


def _is_whole(listing: Path) -> bool:
    try:
        entries = json.loads(listing.read_bytes()).values()
        return all(Path(entry["store"]).stat().st_size == entry["bytes"] for entry in entries if "problem" not in entry)
    except (FileNotFoundError, ValueError, KeyError):
        return False
