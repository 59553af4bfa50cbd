"""The table of clips that every kind of dataset becomes. The Snakefile reads it, so it imports nothing heavy."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from actionkernels.files import read_json, write_json

ALWAYS_TRAINS = -1
STUDIES = ("sequence_kernels", "pooling", "best")


def number_folds(folds: list[int]) -> list[int]:
    """Close the gaps between fold numbers."""
    numbers = {fold: number for number, fold in enumerate(sorted(set(folds) - {ALWAYS_TRAINS}))}
    return [numbers.get(fold, ALWAYS_TRAINS) for fold in folds]


@dataclass(frozen=True)
class Recording:
    """One file or frame folder. `problem` says why it cannot be read, and is empty if it can."""

    path: str  # relative to the table's root
    digest: str  # of the content
    stamp: str = ""  # of what `stat` tells: an unchanged file is not read again
    width: int = 0  # for feature files, the values in a vector
    height: int = 0
    frame_rate: float = 0.0
    seconds: float = 0.0  # from the header, so only good for estimates
    problem: str = ""
    frames: int = 0  # from the header; for `.npy` files, the exact number of vectors
    signature: str = ""  # a few tiny frames, by which near-duplicates are found


@dataclass(frozen=True)
class Clip:
    """A whole recording, or the interval [start, end) of one in seconds."""

    name: str  # unique in the table
    recording: int  # index into the table's recordings
    labels: list[str]
    group: str  # clips of one group never straddle a fold, and are resampled together for intervals
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Protocol:
    """Fold f tests the clips whose entry in `folds` is f, and trains on all the others."""

    description: str  # for captions, such as "leave one group out, 25 folds"
    folds: list[int]  # one per clip: 0, 1, 2... without gaps, or ALWAYS_TRAINS
    validation: list[int] = field(default_factory=list)  # training clips on which C is chosen

    @property
    def fold_count(self) -> int:
        return max(self.folds) + 1

    @property
    def is_given_split(self) -> bool:
        return ALWAYS_TRAINS in self.folds

    def subset(self, clips: list[int]) -> Self:
        position = {clip: index for index, clip in enumerate(clips)}
        validation = [position[clip] for clip in self.validation if clip in position]
        return replace(self, folds=number_folds([self.folds[clip] for clip in clips]), validation=validation)


@dataclass(frozen=True)
class ClipTable:
    name: str
    title: str  # for captions, such as "UCF11"
    origin: Literal["benchmark", "demo", "own"]  # the demo is synthetic
    content: Literal["video", "vectors", "trajectories"]  # `.npy` of one vector a frame; the original's text rows
    root: str  # relative to the working folder if inside it, so that the folder can move
    recordings: list[Recording]
    clips: list[Clip]
    classes: list[str]  # sorted
    protocols: dict[str, Protocol]  # by study: sequence_kernels, pooling, best
    expected_clips: int | None = None  # in the complete benchmark
    caveat: str = ""  # stands in the title of every score, such as "holds for the same subjects and scenes"
    notes: list[str] = field(default_factory=list)  # for the report, such as identical files in a benchmark
    max_short_side: int | None = None  # frames are brought to this size and rate before anything else
    frame_rate: float | None = None
    background: str | None = None  # the class made from unlabelled stretches
    sheet_stamp: str = ""  # while the sheet has this stamp, it names exactly `recordings`

    @property
    def is_multilabel(self) -> bool:
        return any(len(clip.labels) != 1 for clip in self.clips)

    @property
    def is_partial(self) -> bool:
        return self.expected_clips is not None and len(self.clips) < self.expected_clips

    @property
    def skipped(self) -> list[Clip]:
        return [clip for clip in self.clips if self.recordings[clip.recording].problem]

    def without_skipped(self) -> Self:
        """Only the readable clips, with folds renumbered if one is left empty. Recordings keep their indices."""
        kept = [index for index, clip in enumerate(self.clips) if not self.recordings[clip.recording].problem]
        clips = [self.clips[index] for index in kept]
        return replace(
            self,
            clips=clips,
            classes=sorted({label for clip in clips for label in clip.labels}),
            protocols={study: protocol.subset(kept) for study, protocol in self.protocols.items()},
        )

    def location(self, recording: Recording) -> Path:
        return Path(self.root, recording.path)

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        fields = read_json(path)
        fields["recordings"] = [Recording(**recording) for recording in fields["recordings"]]
        fields["clips"] = [Clip(**clip) for clip in fields["clips"]]
        fields["protocols"] = {study: Protocol(**protocol) for study, protocol in fields["protocols"].items()}
        return cls(**fields)
