"""A user's folder as entries: CLASS/clip or CLASS/GROUP/clip, perhaps below train/ and test/."""

import posixpath
import unicodedata
from pathlib import Path

from actionkernels.datasets.cells import SHEET_SUFFIXES
from actionkernels.datasets.fingerprint import walk
from actionkernels.datasets.sheets import SPLITS, Entry, Findings, some
from actionkernels.errors import FileError
from actionkernels.video.names import is_frame_name, is_video_name

_LAYOUT = "CLASS/clip or CLASS/GROUP/clip"


def read_folder(folder: Path, findings: Findings) -> list[Entry]:
    files = walk(folder)
    clips = _clips(files)
    tops = {clip.split("/")[0].lower() for clip in clips}
    has_splits = len(tops) > 1 and tops <= set(SPLITS)
    entries, misplaced = [], []
    for clip in clips:
        *parents, _ = unicodedata.normalize("NFC", clip).split("/")
        split = SPLITS[parents.pop(0).lower()] if has_splits else ""
        if len(parents) in (1, 2):
            entries.append(Entry(clip, clip, (parents[0],), "".join(parents[1:]), split))
        else:
            misplaced.append(clip)

    clip_set = set(clips)
    others = [file for file in files if file not in clip_set and posixpath.dirname(file) not in clip_set]
    if not entries:
        sheets = [file for file in others if file.lower().endswith(SHEET_SUFFIXES)]
        hint = f"; to use a sheet, name it in place of the folder: {folder / sheets[0]}" if sheets else ""
        raise FileError(folder, f"it holds no videos laid out as {_LAYOUT}{hint}")
    if misplaced:
        findings.problems.append(f"not laid out as {_LAYOUT}: {some(misplaced)}")
    ungrouped = [entry.path for entry in entries if not entry.group]
    if 0 < len(ungrouped) < len(entries):
        findings.problems.append(f"some clips are in a group's folder, but these are not: {some(ungrouped)}")
    if others:
        findings.notes.append(f"Left out, as their names are not those of videos: {some(others)}.")
    return entries


def _clips(files: list[str]) -> list[str]:
    """Videos, and folders of frames. Images beside a video, or directly in a class's folder, are not frames."""
    videos = [file for file in files if is_video_name(file)]
    with_frames = {posixpath.dirname(file) for file in files if is_frame_name(posixpath.basename(file))}
    with_videos = {posixpath.dirname(video) for video in videos}
    return sorted([*videos, *(folder for folder in with_frames - with_videos if "/" in folder)])
