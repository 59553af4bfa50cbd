from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from actionkernels.datasets.fingerprint import stamp
from actionkernels.datasets.table import ClipTable, Recording
from actionkernels.errors import FileError, UserError
from actionkernels.files import read_json, write_json
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import discard
from actionkernels.trajectories.descriptors import Descriptors
from actionkernels.trajectories.importing import from_file
from actionkernels.trajectories.store import DamagedStore, Store, write_store


def extract(dataset: str, extractor: str, shard: int, shards: int, key: str, **settings: object) -> None:
    """Store those of the shard's recordings that are not stored yet, and list them all."""
    table = ClipTable.load(layout.at(layout.CLIPS, dataset=dataset))
    recordings = {recording.digest: recording for recording in table.recordings if not recording.problem}
    listed = {}
    for digest, recording in sorted(recordings.items()):
        if layout.shard_of(digest, shards) != shard:
            continue
        path = layout.at(layout.STORE, dataset=dataset, extractor=extractor, key=key, digest=digest)
        try:
            if not _is_stored(path):
                pieces = _pieces(table, recording, extractor, settings)
                write_store(path, pieces, table.frame_rate or recording.frame_rate)
                print(f"extracted {recording.path}", flush=True)
            listed[digest] = {"store": str(path), "bytes": path.stat().st_size}
        except FileError as error:
            listed[digest] = {"problem": error.cause}
    write_json(layout.at(layout.STORE_LIST, dataset=dataset, extractor=extractor, shard=shard), listed)


def _is_stored(path: Path) -> bool:
    try:
        Store(path)
    except (FileNotFoundError, DamagedStore):
        return False
    return True


def _pieces(table: ClipTable, recording: Recording, extractor: str, settings: dict) -> Iterator[Descriptors]:
    location = table.location(recording)
    try:
        yield from from_file(location, table.content, extractor, **settings)
    finally:
        # Neither its trajectories nor its fault may be filed under the digest of other content.
        if stamp(location) != recording.stamp:
            raise UserError(f"{location} has changed since the run began; run the same command again")


def index_trajectories(dataset: str, extractor: str, shards: list[int], stop_if_unreadable: bool) -> None:
    """Note where each clip's rows are, and how many."""
    table = ClipTable.load(layout.at(layout.CLIPS, dataset=dataset))
    listed: dict[str, dict] = {}
    for shard in shards:
        listed |= read_json(layout.at(layout.STORE_LIST, dataset=dataset, extractor=extractor, shard=shard))
    open_store = lru_cache(maxsize=1)(Store)
    entries, unreadable = [], {}
    for clip in table.clips:
        recording = table.recordings[clip.recording]
        if problem := recording.problem or listed[recording.digest].get("problem"):
            unreadable[table.location(recording)] = problem
            entries.append({"problem": problem, "rows": 0, "frames": 0})
            continue
        store = listed[recording.digest]["store"]
        try:
            rows, frames = open_store(Path(store)).extent(clip.start, clip.end)
        except DamagedStore as error:
            raise discard(Path(store), error.cause) from None
        if clip.start and not frames and table.content == "trajectories":  # text tells its length only once it is read
            raise FileError(table.location(recording), f"the interval from {clip.start:g} s starts past its end")
        entries.append(
            {"problem": "", "rows": rows, "frames": frames, "store": store, "start": clip.start, "end": clip.end}
        )
    if unreadable and (stop_if_unreadable or all(entry["problem"] for entry in entries)):
        lines = [f"  {path}: {problem}" for path, problem in unreadable.items()]
        advice = ["Mend or remove them, or set `own_clips.skip_unreadable`."] if stop_if_unreadable else []
        raise UserError("\n".join(["These files cannot be read:", *lines, *advice]))
    write_json(layout.at(layout.INDEX, dataset=dataset, extractor=extractor), entries)
