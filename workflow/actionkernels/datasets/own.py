"""A user's own folder or sheet to a table of clips, or to one error that lists all of its problems."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from actionkernels.datasets import checks, grouping
from actionkernels.datasets.background import background_entries
from actionkernels.datasets.benchmarks import split_protocol
from actionkernels.datasets.fingerprint import stamp
from actionkernels.datasets.folders import read_folder
from actionkernels.datasets.recordings import content_of, examine, identical_files, portable_root, with_signatures
from actionkernels.datasets.sheets import Entry, Findings, read_sheet, some
from actionkernels.datasets.table import STUDIES, Clip, ClipTable, Protocol, Recording
from actionkernels.errors import UserError

DEFAULT_SHORT_SIDE = 240
FEWEST_FRAMES = 16  # that a trajectory spans
MAX_DEFAULT_FRAME_RATE = 30.0
SAME_SCENES = "holds for the same subjects and scenes"
SAME_RECORDING = "holds for the same recording"


@dataclass(frozen=True)
class _Groups:
    names: list[str]  # one per entry
    unit: str  # what a group is, for messages
    caveat: str = ""
    blocks: list[int] | None = None  # the folds of a single recording


def list_own(
    name: str,
    source: Path,
    previous: ClipTable | None,
    frame_rate: float | None,
    background: str | None,
    skip_unreadable: bool,
) -> ClipTable:
    findings = Findings([], [])
    is_folder = source.is_dir()
    root, sheet_stamp = (source, "") if is_folder else (source.parent, stamp(source))
    entries = read_folder(source, findings) if is_folder else read_sheet(source, findings)
    recordings = _recordings(root, entries, previous, frame_rate)
    _check(entries, recordings, skip_unreadable, findings)
    findings.problems += checks.untimed_folders(entries, root)

    entries = _without_repeats(entries, findings)
    if background:
        entries += _background(entries, recordings, background, findings)
    entries.sort(key=lambda entry: (entry.path, entry.start or 0, entry.end or 0))
    usable = [entry for entry in entries if not (skip_unreadable and recordings[entry.path].problem)]
    groups = _group(usable, recordings, findings)
    protocol = _protocol(entries, usable, groups, findings)
    if findings.problems:
        count = len(findings.problems)
        lines = "".join(f"\n  - {problem}" for problem in findings.problems)
        if not skip_unreadable and any(recording.problem for recording in recordings.values()):
            lines += "\nTo go on without the unreadable clips, set `own_clips: {skip_unreadable: true}` in config.yaml."
        raise UserError(f"{source}: {count} problem{'s' * (count > 1)}{lines}")

    index = {path: number for number, path in enumerate(recordings)}
    group_of = dict(zip(usable, groups.names, strict=True))
    content = content_of(usable[0].path)
    return ClipTable(
        name=name,
        title=name,
        origin="own",
        content=content,
        root=portable_root(root),
        recordings=list(recordings.values()),
        clips=[_clip(entry, index[entry.path], recordings[entry.path], group_of.get(entry)) for entry in entries],
        classes=sorted({label for entry in entries for label in entry.labels}),
        protocols=dict.fromkeys(STUDIES, protocol),
        caveat=groups.caveat,
        notes=findings.notes,
        max_short_side=DEFAULT_SHORT_SIDE if content == "video" else None,
        frame_rate=_common_rate([recordings[entry.path] for entry in usable]) if content == "video" else None,
        background=background or None,
        sheet_stamp=sheet_stamp,
    )


def _recordings(
    root: Path, entries: list[Entry], previous: ClipTable | None, frame_rate: float | None
) -> dict[str, Recording]:
    recordings = examine(root, sorted({entry.path for entry in entries}), previous)
    if len(recordings) > 1 and not any(entry.group for entry in entries):
        recordings = with_signatures(root, recordings)
    videos = [recording for recording in recordings if content_of(recording.path) == "video" and not recording.problem]
    rate = frame_rate or 0.0
    video_rate = _common_rate(videos) if videos and frame_rate is None else rate
    return {
        recording.path: _trackable(recording, video_rate or recording.frame_rate)
        if content_of(recording.path) == "video"
        else replace(recording, frame_rate=rate, seconds=recording.frames / rate if rate else 0.0)
        for recording in recordings
    }


def _trackable(video: Recording, rate: float) -> Recording:
    """A video that is too short for a trajectory would pass for one in which nothing moves."""
    if video.problem or not video.seconds or round(video.seconds * rate) >= FEWEST_FRAMES:
        return video
    return replace(video, problem=too_short(round(video.seconds * rate), rate))


def too_short(frames: int, rate: float) -> str:
    return f"it has {frames} frames at {rate:.4g} a second, and a trajectory takes {FEWEST_FRAMES}"


def _check(entries: list[Entry], recordings: dict[str, Recording], skip_unreadable: bool, findings: Findings) -> None:
    if not skip_unreadable:
        findings.problems += checks.unreadable(entries, recordings)
    findings.problems += checks.mixed_content(list(recordings.values()))
    findings.problems += checks.spellings("labels", (label for entry in entries for label in entry.labels))
    findings.problems += checks.spellings("groups", (entry.group for entry in entries))
    findings.problems += checks.intervals(entries, recordings)
    findings.problems += checks.conflicting_labels(entries, recordings)
    for same in identical_files(list(recordings.values())):
        findings.notes.append(f"Identical files, kept in one fold: {some(same)}.")


def _without_repeats(entries: list[Entry], findings: Findings) -> list[Entry]:
    """A clip that is listed twice counts once. Nothing is dropped that could hide a clash of groups or splits."""
    kept = []
    for first, *repeats in checks.collect(entries, lambda entry: (entry.path, entry.start or 0, entry.end)):
        kept.append(first)
        for repeat in repeats:
            if (repeat.group, repeat.split) != (first.group, first.split):
                findings.problems.append(f"{checks.locate(repeat)} repeats {first.where} with another group or split")
            else:
                findings.notes.append(f"{repeat.where.capitalize()} repeats {first.where}, and is left out.")
    return kept


def _background(entries: list[Entry], recordings: dict[str, Recording], label: str, findings: Findings) -> list[Entry]:
    labels = {each for entry in entries for each in entry.labels}
    findings.problems += [
        problem
        for problem in checks.spellings("labels", {label, *labels})
        if repr(label) in problem and label not in labels
    ]
    pieces = list(background_entries([entry for entry in entries if recordings[entry.path].seconds], recordings, label))
    if not pieces and label not in labels:
        findings.problems.append(
            f"there is nothing to make the background class {label!r} from: it needs a sheet of intervals, "
            "with unlabelled stretches at least half as long as the median clip"
        )
    return pieces


def _group(entries: list[Entry], recordings: dict[str, Recording], findings: Findings) -> _Groups:
    digests = [recordings[entry.path].digest for entry in entries]
    has_split = any(entry.split for entry in entries)
    if len(set(digests)) == 1 and any(entry.is_interval for entry in entries):
        runs = dict(zip(entries, grouping.overlaps(entries), strict=True))
        findings.problems += checks.straddling(entries, "overlapping intervals are", runs.get)
        if has_split:
            return _Groups([f"stretch {run + 1}" for run in runs.values()], "stretch", SAME_RECORDING)
        blocks = grouping.time_blocks(entries)
        return _Groups([f"block {block + 1}" for block in blocks], "block of time", SAME_RECORDING, blocks)

    findings.problems += checks.straddling(
        entries, "identical files or parts of one recording are", lambda entry: recordings[entry.path].digest
    )
    names = [entry.group or entry.path for entry in entries]
    leaders = grouping.join(digests, names)
    if any(entry.group for entry in entries):
        grouped = [entry for entry in entries if entry.group]
        findings.problems += checks.straddling(grouped, "the group {0.group!r} is", lambda entry: entry.group)
        for joined in checks.collect(range(len(entries)), leaders.__getitem__):
            if len(shared := sorted({names[index] for index in joined})) > 1:
                findings.notes.append(f"Groups that share a recording count as one: {some(shared)}.")
        return _Groups([names[leader] for leader in leaders], "group")

    leaders, caveat = _join_near_duplicates(entries, recordings, leaders, findings)
    unit = "recording" if any(entry.is_interval for entry in entries) else "distinct clip"
    return _Groups([names[leader] for leader in leaders], unit, caveat)


def _join_near_duplicates(
    entries: list[Entry], recordings: dict[str, Recording], leaders: list[int], findings: Findings
) -> tuple[list[int], str]:
    """The groups with near-duplicates joined, and the caveat for the score."""
    signatures = {entry.path: signature for entry in entries if (signature := recordings[entry.path].signature)}
    alike = grouping.near_duplicates(entries, signatures)
    # Neither a given split nor a class whose clips are all alike leaves a way to keep them together.
    spread = grouping.groups_by_class(entries, grouping.join(leaders, alike))
    uniform = {label for label, groups in spread.items() if len(groups) == 1}
    keys = [
        entry.path if uniform & set(entry.labels) else (key, entry.split)
        for entry, key in zip(entries, alike, strict=True)
    ]
    joined = grouping.join(leaders, keys)

    caveat = SAME_SCENES
    for members in checks.collect(range(len(entries)), alike.__getitem__):
        paths = some(sorted({entries[index].path for index in members}))
        if len({joined[index] for index in members}) > 1:
            findings.notes.append(f"Near-duplicates that are both trained and tested on: {paths}.")
            caveat = f"{SAME_SCENES}, with near-duplicates in training and test"
        elif len({leaders[index] for index in members}) > 1:
            findings.notes.append(f"Near-duplicates, kept in one fold: {paths}.")
    return joined, caveat


def _protocol(entries: list[Entry], usable: list[Entry], groups: _Groups, findings: Findings) -> Protocol:
    classes = sorted({label for entry in entries for label in entry.labels})
    if len(classes) < 2:
        findings.problems.append(
            f"at least two classes are needed, but there {'is only ' + repr(classes[0]) if classes else 'are none'}"
        )
    spread = grouping.groups_by_class(usable, groups.names)
    findings.problems += [f"the class {label!r} has no readable clip" for label in classes if label not in spread]

    if splits := {entry.split for entry in entries} - {""}:
        # With only training and validation clips, the latter are the test.
        renamed = {} if "test" in splits else {"validation": "test"}
        findings.problems += checks.one_sided_split([replace(e, split=renamed.get(e.split, e.split)) for e in usable])
        return split_protocol([renamed.get(entry.split, entry.split) for entry in entries])

    if groups.blocks is None:
        fold_of = grouping.stratified_folds([entry.labels for entry in usable], groups.names)
    else:
        fold_of = dict(zip(groups.names, groups.blocks, strict=True))
    folds = {entry: fold_of[group] for entry, group in zip(usable, groups.names, strict=True)}
    count = len(set(folds.values()))
    for label, held in sorted(grouping.groups_by_class(usable, folds.values()).items()):
        if len(spread[label]) == 1:
            findings.problems.append(
                f"the class {label!r} is too small for the folds: it has one {groups.unit} "
                f"({min(map(str, spread[label]))}), and needs one to train on and another to test on"
            )
        elif len(held) < count:
            findings.notes.append(f"The class {label} is tested in only {len(held)} of the {count} folds.")
    kind = "blocks of time" if groups.blocks else "stratified folds" + " that keep groups whole" * (not groups.caveat)
    return Protocol(f"{count} {kind}", [folds.get(entry, 0) for entry in entries])


def _clip(entry: Entry, index: int, recording: Recording, group: str | None) -> Clip:
    clip = Clip(entry.path, index, list(entry.labels), group or entry.group or entry.path)
    if not entry.is_interval:
        return clip
    start, end = entry.start or 0.0, entry.end or recording.seconds or None
    return replace(
        clip, name=f"{entry.path}@{start:.10g}-{f'{entry.end:.10g}' if entry.end else 'end'}", start=start, end=end
    )


def _common_rate(recordings: list[Recording]) -> float:
    """Phones report a slightly different rate for each video, so rates vote by their nearest whole number first."""
    rates = sorted(min(recording.frame_rate, MAX_DEFAULT_FRAME_RATE) for recording in recordings)
    commonest = max(checks.collect(rates, round), key=len)
    return Counter(commonest).most_common(1)[0][0]
