"""Cache files of named arrays: uncompressed .npz, whose checksums reveal damage when an array is read."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from actionkernels.errors import FileError
from actionkernels.files import atomic_path

_LENGTHS = ":lengths"


def discard(path: Path, cause: str) -> FileError:
    path.unlink(missing_ok=True)
    return FileError(path, f"{cause}. It has been removed; run the same command again to rebuild it")


def _names_checksum(archive: zipfile.ZipFile) -> bytes:
    """A ZIP file has checksums of its members, but none of their list."""
    return b"%08x" % zlib.crc32("\n".join(archive.namelist()).encode())


def write_arrays(path: Path, arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Takes one array at a time, so that they need not all be in memory."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        archive.comment = _names_checksum(archive)


class _Arrays(Mapping[str, np.ndarray]):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        if archive.comment != _names_checksum(archive):
            raise zipfile.BadZipFile("the list of arrays has changed")
        self._archive = archive

    def __getitem__(self, name: str) -> np.ndarray:
        with self._archive.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # the checksum is compared at the end, which a damaged shape would stop short of
        return array

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".npy") for name in self._archive.namelist())

    def __len__(self) -> int:
        return len(self._archive.namelist())


@contextmanager
def open_arrays(path: Path) -> Iterator[Mapping[str, np.ndarray]]:
    with path.open("rb") as file:
        try:
            yield _Arrays(zipfile.ZipFile(file))
        except Exception:  # damage can raise nearly anything before a checksum is reached
            if _is_intact(file):
                raise
            raise discard(path, "this cache file is damaged") from None


def _is_intact(file: BinaryIO) -> bool:
    try:
        archive = zipfile.ZipFile(file)
        return archive.comment == _names_checksum(archive) and archive.testzip() is None
    except Exception:
        return False


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with open_arrays(path) as arrays:
        return dict(arrays)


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
