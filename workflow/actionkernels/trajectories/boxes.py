"""Person boxes in the text format of Wang and Schmid's program."""

import math
import re
from pathlib import Path

import numpy as np

from actionkernels.errors import FileError

GROUP = "left top right bottom score"


def read_boxes(path: Path) -> list[np.ndarray]:
    """For each frame, its (n, 4) boxes: left, top, right, bottom.

    A line is a frame number, counted from 0 or 1, and any number of groups `left top right bottom score`. Lines that
    do not start with a number are skipped.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise FileError(path, str(error.strerror)) from error
    except UnicodeDecodeError as error:
        raise FileError(path, "a box file must be UTF-8 text") from error
    boxes: list[np.ndarray] = []
    first = 0
    for line_number, line in enumerate(lines, 1):
        fields = _fields(line)
        if not fields or not re.fullmatch(r"[+-]?\d+(\.\d*)?", fields[0]):
            continue
        try:
            frame, *values = map(_number, fields)
            first = 1 if not boxes and frame == 1 else first
            if frame != first + len(boxes):
                raise ValueError(f"expected frame {first + len(boxes)}, not {fields[0]}; give each frame one line")
            boxes.append(_boxes(values))
        except ValueError as error:
            raise FileError(path, f"line {line_number}: {error}") from None
    if not boxes:
        raise FileError(path, f"no line starts with a frame number; expected `frame {GROUP} ...`")
    return boxes


def _fields(line: str) -> list[str]:
    """Commas separate the fields if one follows the frame number. Otherwise they are decimal commas."""
    separators = r'[\s,"]+' if re.match(r'[\s"]*\d+[\s"]*,', line) else r'[\s;"]+'
    return [field.replace(",", ".") for field in re.split(separators, line) if field]


def _number(field: str) -> float:
    try:
        value = float(field)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{field[:40]!r} is not a number")
    return value


def _boxes(values: list[float]) -> np.ndarray:
    if len(values) % 5:
        raise ValueError(f"{len(values)} values follow the frame number, but each box has five: {GROUP}")
    boxes = np.array(values).reshape(-1, 5)[:, :4]
    if (boxes[:, :2] > boxes[:, 2:]).any():
        raise ValueError(f"a box ends before it starts; the order is {GROUP}")
    return boxes
