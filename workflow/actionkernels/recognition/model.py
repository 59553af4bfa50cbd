"""A trained recogniser, and its file.

Format 1 is a NumPy .npz without pickles. `model` is JSON with the version and every field that is not an array;
`vocabulary/...` are the channels' arrays, and may include the image network's probe; `HEAD/biases` and
`HEAD/weights/VIEW` are each head's.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from actionkernels.errors import FileError
from actionkernels.evaluation.calibration import Calibration
from actionkernels.files import atomic_path
from actionkernels.kernels.blocks import unit_values

VERSION = 1


@dataclass(frozen=True)
class Head:
    """Linear SVMs over some views of a clip, each of which is scaled to unit length."""

    weights: dict[str, np.ndarray]  # by view, (classes, blocks, width)
    biases: np.ndarray  # (classes,)
    calibration: Calibration
    threshold: float  # a top probability under this is uncertain

    def decisions(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        decisions = self.biases.astype(float)
        for view, weights in self.weights.items():
            blocks = views[view]["block"]
            seen = blocks < weights.shape[1]  # no training clip had the others
            decisions += np.tensordot(weights[:, blocks[seen]], unit_values(views[view])[seen], axes=2)
        return decisions


@dataclass(frozen=True)
class Inputs:
    """How the training clips were read. New ones are read the same way."""

    content: Literal["video", "vectors", "trajectories"]
    extractor: str
    width: int  # values in a descriptor
    window_frames: int  # the median training clip's length
    max_short_side: int | None = None
    frame_rate: float | None = None
    max_per_frame: int | None = None
    seed: int = 0
    appearance_model: str | None = None
    appearance_frames: int = 0


class Prediction(NamedTuple):
    labels: list[str]  # one, unless clips can have several
    probabilities: np.ndarray | None  # (classes,); None if nothing moves and the model knows no such clip
    is_certain: bool

    @property
    def text(self) -> str:
        return "no motion" if self.probabilities is None else "|".join(self.labels)


@dataclass(frozen=True)
class Model:
    classes: list[str]
    multilabel: bool
    inputs: Inputs
    vocabulary: dict[str, np.ndarray]
    heads: dict[str, Head]  # `moving`, and with appearance `still`
    still_frequencies: list[float] | None  # of the labels among the motionless training clips, if there were any
    background: str | None = None

    def predict(self, views: Mapping[str, np.ndarray], moves: bool) -> Prediction:
        if head := self.heads.get("moving" if moves else "still"):
            probabilities, threshold = head.calibration.probabilities(head.decisions(views)), head.threshold
        elif self.still_frequencies:
            probabilities, threshold = np.array(self.still_frequencies), 0.5
        else:
            return Prediction([], None, False)
        chosen = np.flatnonzero(probabilities > 0.5) if self.multilabel else [probabilities.argmax()]
        return Prediction([self.classes[index] for index in chosen], probabilities, probabilities.max() >= threshold)

    def save(self, path: str | Path) -> None:
        fields = {name: getattr(self, name) for name in ("classes", "multilabel", "still_frequencies", "background")}
        fields |= {"version": VERSION, "inputs": asdict(self.inputs), "vocabulary": list(self.vocabulary), "heads": {}}
        arrays = {f"vocabulary/{name}": array for name, array in self.vocabulary.items()}
        for name, head in self.heads.items():
            fields["heads"][name] = {"calibration": head.calibration._asdict(), "threshold": head.threshold}
            fields["heads"][name]["views"] = list(head.weights)
            arrays[f"{name}/biases"] = head.biases
            arrays |= {f"{name}/weights/{view}": weights for view, weights in head.weights.items()}
        with atomic_path(Path(path)) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, model=np.array(json.dumps(fields)), **arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with Path(path).open("rb") as file:
            try:
                arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
                fields = json.loads(arrays["model"].item())
                if (version := fields.pop("version")) <= VERSION:
                    return cls._from_arrays(fields, arrays)
            except (
                zipfile.BadZipFile,
                zlib.error,
                EOFError,
                OSError,
                KeyError,
                SyntaxError,
                TypeError,
                ValueError,
                RuntimeError,
            ) as error:
                raise FileError(path, f"it is damaged, or is not a model from actionkernels ({error})") from None
        raise FileError(path, f"its format is {version}, from a newer actionkernels; this one reads up to {VERSION}")

    @classmethod
    def _from_arrays(cls, fields: dict, arrays: Mapping[str, np.ndarray]) -> Self:
        # The JSON names every array, so one that the archive has lost is noticed.
        heads = {
            name: Head(
                {view: arrays[f"{name}/weights/{view}"] for view in head["views"]},
                arrays[f"{name}/biases"],
                Calibration(**head["calibration"]),
                head["threshold"],
            )
            for name, head in fields.pop("heads").items()
        }
        vocabulary = {name: arrays[f"vocabulary/{name}"] for name in fields.pop("vocabulary")}
        return cls(inputs=Inputs(**fields.pop("inputs")), **fields, vocabulary=vocabulary, heads=heads)
