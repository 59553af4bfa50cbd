"""Before Snakemake plans anything, clears up after a run that was killed and notices lost or damaged files."""

import shutil
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from pathlib import Path

from actionkernels.datasets.fetching import cache_folder, is_fetched
from actionkernels.errors import FileError
from actionkernels.files import PARTIAL_PREFIX, read_json
from actionkernels.pipeline import layout, runs
from actionkernels.pipeline.plan import Plan

# Snakemake trusts an output that it has no record of, whatever the settings are now. So this empty file is every job's
# input, and is touched at each start. A job with a record has its checksum, and stays done; for any other it is a
# newer input.
BEGAN = runs.FOLDER / "began"

# Snakemake's own files, each named by the Base64 of an output's path.
_RECORDS = Path(".snakemake/metadata")
_UNFINISHED = Path(".snakemake/incomplete")


def recover(plan: Plan) -> None:
    """Only for the run in charge, since it takes whatever is unfinished to be abandoned."""
    shutil.rmtree(".snakemake/locks", ignore_errors=True)
    _remove_unfinished_outputs()
    for dataset in plan.fetched_names:
        if not is_fetched(dataset, plan.config.dataset(dataset).source, cache_folder()):
            layout.at(layout.FETCHED, dataset=dataset).unlink(missing_ok=True)
    # Without a checkpoint's output no later job is planned, and so none would be found to be out of date.
    if not Path(layout.ESTIMATE).exists():
        _forget(Path(layout.ESTIMATE))
    for dataset in plan.dataset_names:
        if not _is_readable(table := layout.at(layout.CLIPS, dataset=dataset)):
            _forget(table)
        for folder in Path().glob(layout.TRAJECTORIES.format(dataset=dataset, extractor="*")):
            _check_store(dataset, folder.name)
    BEGAN.touch()


def remove_partial_files() -> None:
    for partial in Path(layout.RESULTS).rglob(f"{PARTIAL_PREFIX}*"):
        partial.unlink(missing_ok=True)


def _remove_unfinished_outputs() -> None:
    markers = [marker for marker in _UNFINISHED.glob("*") if marker.is_file()]
    if markers:
        time.sleep(1.5 * runs.POLL_SECONDS)  # for their jobs to stop, if they are still alive
        remove_partial_files()
    for marker in markers:
        output = Path(urlsafe_b64decode(marker.name).decode())
        if output.is_relative_to(layout.RESULTS):
            _forget(output)
            marker.unlink(missing_ok=True)


def _forget(output: Path) -> None:
    (_RECORDS / urlsafe_b64encode(bytes(output)).decode()).unlink(missing_ok=True)
    if output.is_dir():
        shutil.rmtree(output)
    output.unlink(missing_ok=True)


def _is_readable(path: Path) -> bool:
    try:
        read_json(path)
    except (FileNotFoundError, FileError):
        return False
    return True


def _check_store(dataset: str, extractor: str) -> None:
    """Removes what lists a lost store file. Lists from earlier settings may lie about, and cost the index nothing."""
    index = layout.at(layout.INDEX, dataset=dataset, extractor=extractor)
    is_sound = _is_readable(index)
    in_use = {entry.get("store") for entry in read_json(index)} if is_sound else set()
    broken = []
    for listing in Path().glob(layout.STORE_LIST.format(dataset=dataset, extractor=extractor, shard="*")):
        if not _is_readable(listing):
            is_sound = False
            broken.append(listing)
        elif lost := {entry["store"] for entry in read_json(listing).values() if _is_lost(entry)}:
            is_sound &= lost.isdisjoint(in_use)
            broken.append(listing)
    for path in broken if is_sound else (index, *broken):
        path.unlink(missing_ok=True)


def _is_lost(entry: dict) -> bool:
    try:
        return "problem" not in entry and Path(entry["store"]).stat().st_size != entry["bytes"]
    except FileNotFoundError:
        return True
