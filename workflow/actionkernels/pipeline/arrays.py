"""Cache files of named arrays: uncompressed .npz, whose checksums reveal damage when an array is read."""

import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from actionkernels.errors import FileError
from actionkernels.files import atomic_path

_LENGTHS = ":lengths"


def discard(path: Path, cause: str) -> FileError:
    path.unlink(missing_ok=True)
    return FileError(path, f"{cause}. It has been removed; run the same command again to rebuild it")


def write_arrays(path: Path, arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Takes one array at a time, so that they need not all be in memory."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, np.ndarray]]:
    """The block should only read: any fault in it is taken for damage."""
    with path.open("rb") as file:
        try:
            yield np.lib.npyio.NpzFile(file, allow_pickle=False)
        except (zipfile.BadZipFile, ValueError, EOFError, KeyError, SyntaxError, NotImplementedError) as error:
            raise discard(path, f"this cache file is damaged ({error})") from None


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with open_arrays(path) as arrays:
        return dict(arrays)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise discard(path, "this cache file is damaged") from None


def write_by_clip(path: Path, clips: Sequence[Mapping[str, np.ndarray]]) -> None:
    """Each clip has the same names, with arrays that may differ in length."""

    def members() -> Iterator[tuple[str, np.ndarray]]:
        for name in clips[0]:
            yield name, np.concatenate([clip[name] for clip in clips])
            yield name + _LENGTHS, np.array([len(clip[name]) for clip in clips])

    write_arrays(path, members())


def names_by_clip(path: Path) -> list[str]:
    with open_arrays(path) as arrays:
        return [name for name in arrays if not name.endswith(_LENGTHS)]


def read_by_clip(paths: Iterable[Path], name: str) -> Iterator[np.ndarray]:
    """Each clip's array of that name, through all the files in turn."""
    for path in paths:
        with open_arrays(path) as arrays:
            joined, lengths = arrays[name], arrays[name + _LENGTHS]
        yield from np.split(joined, np.cumsum(lengths)[:-1])
