"""A dataset's folder or sheet to its table of clips."""

from dataclasses import replace
from pathlib import Path

from actionkernels.datasets.benchmarks import BENCHMARKS, DEMO, Benchmark
from actionkernels.datasets.fetching import sheet_or_folder
from actionkernels.datasets.fingerprint import walk
from actionkernels.datasets.layouts import Item
from actionkernels.datasets.own import list_own
from actionkernels.datasets.recordings import examine, identical_files, portable_root
from actionkernels.datasets.table import ALWAYS_TRAINS, Clip, ClipTable, Recording
from actionkernels.errors import FileError


def list_clips(
    name: str,
    source: Path,
    previous: ClipTable | None = None,
    *,
    max_short_side: int | None = None,
    frame_rate: float | None = None,
    background: str | None = None,
    skip_unreadable: bool = False,
) -> ClipTable:
    """List a benchmark or the demo by its layout, and under any other name a user's own folder or sheet.

    Files that are unchanged since `previous` are not read again. For the frame size and rate, None is the dataset's
    default and 0 leaves every video as it is. `background` and `skip_unreadable` apply to a user's own clips.
    """
    try:
        if name == "demo" or name in BENCHMARKS:
            table = _list_benchmark(name, BENCHMARKS.get(name, DEMO), source, previous)
        else:
            table = list_own(name, sheet_or_folder(source), previous, frame_rate, background, skip_unreadable)
    except OSError as error:
        raise FileError(error.filename or source, f"it cannot be read: {error.strerror}") from None
    if max_short_side is not None:
        table = replace(table, max_short_side=max_short_side or None)
    if frame_rate is not None:
        table = replace(table, frame_rate=frame_rate or None)
    return table


def _list_benchmark(name: str, benchmark: Benchmark, source: Path, previous: ClipTable | None) -> ClipTable:
    if not source.is_dir():
        cause = f"{benchmark.title} needs a folder or archive; to use a sheet, give the dataset a name of your own"
        raise FileError(source, cause if source.exists() else "no such folder")
    found = list(benchmark.layout(source, walk(source)))
    if not found:
        raise FileError(source, f"it holds no clip of {benchmark.title}, such as {benchmark.example}")
    items = sorted({item.name: item for item in found}.values(), key=lambda item: item.name)
    recordings = examine(source, [item.path for item in items], previous)
    table = ClipTable(
        name=name,
        title=benchmark.title,
        origin="demo" if benchmark is DEMO else "benchmark",
        content="video",
        root=portable_root(source),
        recordings=recordings,
        clips=[Clip(item.name, index, item.labels, item.group) for index, item in enumerate(items)],
        classes=sorted({label for item in items for label in item.labels}),
        protocols={study: protocol(items) for study, protocol in benchmark.protocols.items()},
        expected_clips=benchmark.clips,
        notes=_notes(benchmark, found, items, recordings),
    )
    _check_usable(source, table.without_skipped())
    return table


def _notes(benchmark: Benchmark, found: list[Item], items: list[Item], recordings: list[Recording]) -> list[str]:
    notes = [
        f"Identical files, left where the protocol puts them: {', '.join(same)}."
        for same in identical_files(recordings)
    ]
    if len(found) > len(items):
        notes.append(f"{len(found) - len(items)} files repeat the name of another clip, and are left out.")
    classes = len({label for item in items for label in item.labels})
    if benchmark.clips and (len(items), classes) != (benchmark.clips, benchmark.classes):
        notes.append(
            f"{len(items):,} clips in {classes} classes are on disk; "
            f"the complete {benchmark.title} has {benchmark.clips:,} in {benchmark.classes}."
        )
    return notes


def _check_usable(source: Path, table: ClipTable) -> None:
    if len(table.classes) < 2:
        raise FileError(source, f"it holds readable clips of fewer than two classes of {table.title}")
    for protocol in table.protocols.values():
        if len(set(protocol.folds)) < 2:
            missing = "test on" if ALWAYS_TRAINS in protocol.folds else "train on"
            raise FileError(source, f"this part of {table.title} leaves no clip to {missing} ({protocol.description})")
