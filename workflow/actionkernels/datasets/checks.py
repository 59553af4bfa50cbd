"""The problems of a user's clips, each as one line that says where it is."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from actionkernels.datasets.recordings import content_of
from actionkernels.datasets.sheets import Entry, some
from actionkernels.datasets.table import Recording
from actionkernels.video.names import NO_RATE, lacks_rate

Item = TypeVar("Item")
_END_TOLERANCE = 0.5  # seconds: people round the last interval's end


def collect(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    collected = defaultdict(list)
    for item in items:
        collected[key(item)].append(item)
    return list(collected.values())


def locate(entry: Entry) -> str:
    return entry.path if entry.where == entry.path else f"{entry.where} ({entry.path})"


def unreadable(entries: list[Entry], recordings: dict[str, Recording]) -> Iterator[str]:
    for first, *_ in collect(entries, lambda entry: entry.path):
        if problem := recordings[first.path].problem:
            yield f"{locate(first)}: {problem}"


def mixed_content(recordings: list[Recording]) -> Iterator[str]:
    readable = [recording for recording in recordings if not recording.problem]
    kinds = collect(readable, lambda recording: content_of(recording.path))
    if len(kinds) > 1:
        examples = [f"{content_of(kind[0].path)} ({some([each.path for each in kind], 3)})" for kind in kinds]
        yield f"one dataset holds one kind of file, but this has {' and '.join(examples)}"
    elif readable and content_of(readable[0].path) != "video":
        widths = Counter(recording.width for recording in readable if recording.width)
        for usual, _ in widths.most_common(1):
            for recording in readable:
                if recording.width not in (0, usual):
                    yield f"{recording.path}: its rows have {recording.width} values, but most files have {usual}"


def spellings(kind: str, names: Iterable[str]) -> Iterator[str]:
    def essence(name: str) -> str:
        return re.sub(r"\s", "", unicodedata.normalize("NFKC", name).casefold())

    distinct = sorted(set(names))
    for name in distinct:
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
            yield f"one of the {kind}, {name!r}, holds a character that cannot be shown"
    for variants in collect(distinct, essence):
        if len(variants) > 1:
            yield f"the {kind} {' and '.join(map(repr, variants))} differ only in case or spaces"


def intervals(entries: list[Entry], recordings: dict[str, Recording]) -> Iterator[str]:
    timed = [entry for entry in entries if entry.is_interval and not recordings[entry.path].problem]
    if rateless := [entry.where for entry in timed if not recordings[entry.path].frame_rate]:
        yield f"intervals in feature files need the setting `frame_rate`, to turn seconds into rows: {some(rateless)}"
    for entry in timed:
        recording, start = recordings[entry.path], entry.start or 0.0
        if recording.seconds and (start >= recording.seconds or (entry.end or 0) > recording.seconds + _END_TOLERANCE):
            yield f"{locate(entry)}: the interval runs past the end, which is at {recording.seconds:.2f} s"
        elif recording.frame_rate and entry.end and (entry.end - start) * recording.frame_rate < 0.99:
            yield f"{locate(entry)}: the interval is shorter than one frame"
    for together in collect(timed, lambda entry: entry.path):
        first_end = min(entry.end or math.inf for entry in together)
        last_start = max(entry.start or 0 for entry in together)
        for entry in together:
            # An empty cell stands for the recording's own start or end, unless it looks forgotten.
            if entry.start is None and first_end < (entry.end or 0):
                yield f"{locate(entry)}: the start is empty, and from 0 the interval would cover others"
            elif entry.end is None and last_start > (entry.start or 0):
                yield f"{locate(entry)}: the end is empty, and to the recording's end the interval would cover others"


def untimed_folders(entries: list[Entry], root: Path) -> Iterator[str]:
    for first, *_ in collect((entry for entry in entries if entry.is_interval), lambda entry: entry.path):
        if lacks_rate(root / first.path):
            yield f"{locate(first)}: {NO_RATE}"


def conflicting_labels(entries: list[Entry], recordings: dict[str, Recording]) -> Iterator[str]:
    for same in collect(entries, lambda entry: (recordings[entry.path].digest, entry.start or 0, entry.end)):
        if len({entry.labels for entry in same}) > 1:
            listed = some([f"{locate(entry)} is {'|'.join(entry.labels)!r}" for entry in same])
            if len({entry.path for entry in same}) > 1:
                yield f"identical files have different labels: {listed}"
            else:
                yield f"one clip is listed with different labels: {listed}; for several, use one row with 'a|b'"


def straddling(entries: list[Entry], what: str, key: Callable[[Entry], Hashable]) -> Iterator[str]:
    for together in collect(entries, key):
        sides = {entry.split: entry for entry in reversed(together) if entry.split}
        if len(sides) > 1:
            listed = ", ".join(f"{locate(entry)} in {split}" for split, entry in sorted(sides.items()))
            yield f"{what.format(together[0])} on both sides of the split: {listed}"


def one_sided_split(entries: list[Entry]) -> Iterator[str]:
    trained = {label for entry in entries if entry.split != "test" for label in entry.labels}
    tested = {label for entry in entries if entry.split == "test" for label in entry.labels}
    if not trained or not tested:
        yield f"the split has no {'test' if trained else 'training'} clips; without a split, folds are made for you"
    else:
        for label in sorted(tested - trained):
            yield f"the class {label!r} has test clips but no training clip"
