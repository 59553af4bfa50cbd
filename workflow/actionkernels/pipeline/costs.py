"""Rough rates on one core, for sizing jobs and for estimates. docs/performance.md says where they were measured."""

from actionkernels.datasets.table import Clip, ClipTable, Recording
from actionkernels.trajectories.settings import TrackSettings

EXTRACTION_SECONDS_PER_PIXEL = {"idt": 1.5e-7, "dt": 1.0e-7, "fast": 0.5e-7}
EXTRACTION_BYTES_PER_PIXEL = 700
TRAJECTORIES_PER_PIXEL = 2.2e-3  # in hand-held video; a fixed camera gives a few times fewer
TEXT_ROW_BYTES = {".gz": 1100}  # and else:
PLAIN_ROW_BYTES = 4300
SECONDS_PER_TEXT_ROW = 6e-5
SECONDS_PER_MULTIPLY_ADD = 3e-11  # in a matrix product
SECONDS_PER_EMBEDDING = 0.18
SECONDS_PER_SVM = 2e-3
SECONDS_PER_SVM_PAIR = 2e-9  # for each pair of training clips
FISHER_OCCUPANCY = 0.7  # the share of a Fisher vector's blocks that is not zero
UNKNOWN_FRAME_RATE = 25


def width(table: ClipTable) -> int:
    """Values in a descriptor."""
    if table.content == "vectors":
        return max(recording.width for recording in table.recordings)
    return TrackSettings().channels["mbh"].stop


def frame_pixels(table: ClipTable, recording: Recording) -> float:
    short_side = min(recording.width, recording.height)
    return recording.width * recording.height * min((table.max_short_side or short_side) / max(short_side, 1), 1) ** 2


def frames(table: ClipTable, recording: Recording) -> float:
    if table.content == "vectors":
        return recording.frames
    return recording.seconds * (table.frame_rate or recording.frame_rate or UNKNOWN_FRAME_RATE)


def recording_rows(table: ClipTable, recording: Recording, max_per_frame: int | None) -> float:
    if recording.problem:
        return 0
    if table.content == "trajectories":
        path = table.location(recording)
        return path.stat().st_size / TEXT_ROW_BYTES.get(path.suffix.lower(), PLAIN_ROW_BYTES)
    per_frame = 1 if table.content == "vectors" else TRAJECTORIES_PER_PIXEL * frame_pixels(table, recording)
    return frames(table, recording) * min(per_frame, max_per_frame or per_frame)


def share_of_recording(table: ClipTable, clip: Clip) -> float:
    seconds = table.recordings[clip.recording].seconds
    return min(((clip.end or seconds) - (clip.start or 0)) / seconds, 1) if seconds else 1


def extraction_seconds(table: ClipTable, recording: Recording, extractor: str) -> float:
    if table.content != "video":
        return 0.01 + recording_rows(table, recording, None) * SECONDS_PER_TEXT_ROW * (table.content != "vectors")
    return frames(table, recording) * frame_pixels(table, recording) * EXTRACTION_SECONDS_PER_PIXEL[extractor]


def svm_seconds(table: ClipTable) -> float:
    """One method in one fold."""
    return len(table.classes) * (SECONDS_PER_SVM + SECONDS_PER_SVM_PAIR * len(table.clips) ** 2)
