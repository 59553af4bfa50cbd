"""CSV whose text a spreadsheet does not take for a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from actionkernels.files import atomic_path

# Apostrophes already in front count too, so that the escape can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def as_cell(text: str) -> str:
    """Put the spreadsheets' mark for text, an apostrophe, before text that would start a formula.

    >>> as_cell("=1+1"), as_cell("007")
    ("'=1+1", '007')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The text that `as_cell` was given."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Text goes through `as_cell`, numbers stay numbers, and None and NaN are empty."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(as_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    text = csv_text(header, rows)
    with atomic_path(path) as partial:
        # Excel reads UTF-8 only after a byte order mark, which other readers are spared where it changes nothing.
        partial.write_text(text, "ascii" if text.isascii() else "utf-8-sig", "backslashreplace", newline="")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_cell(value)
    return None if isinstance(value, float) and math.isnan(value) else value
