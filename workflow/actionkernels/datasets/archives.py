"""Unpacks zip, tar and RAR archives: plain files only, inside one folder only, and only while the disk has room."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from tqdm import tqdm
from unrar.cffi import unrarlib

from actionkernels.errors import FileError

MAX_FILES = 2_000_000
_RAR_END_OF_ARCHIVE, _RAR_MISSING_PASSWORD = 10, 22
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    unrarlib.BadRarFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
)


class DamagedArchive(FileError):
    """Fetching it again may help."""


class _Member(NamedTuple):
    name: str
    size: int
    copy_to: Callable[[IO[bytes]], None]


def archive_kind(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(262)
    if head.startswith(b"PK"):
        return "zip"
    if head.startswith(b"Rar!\x1a\x07"):
        return "rar"
    return "tar" if head.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ")) or head[257:] == b"ustar" else None


def unpack(archive: Path, folder: Path) -> int:
    """Returns the number of files. After an error, the caller removes the folder."""
    kind = archive_kind(archive)
    if not kind:
        raise DamagedArchive(archive, "it is not a zip, tar or RAR archive")
    members = {"zip": _zip_members, "tar": _tar_members, "rar": _rar_members}[kind]
    folder.mkdir(parents=True, exist_ok=True)
    count = 0
    try:
        # A compressed tar has no index, but video unpacks to no less than its own size.
        sizes = [archive.stat().st_size] if kind == "tar" else [member.size for member in members(archive)]
        _check_room(archive, folder, sum(sizes), len(sizes))
        with closing(members(archive)) as remaining:
            for member in tqdm(
                remaining, f"Unpacking {archive.name}", unit=" files", delay=2, leave=False, disable=None
            ):
                count += 1
                _check_room(archive, folder, member.size, count)
                with _create(archive, folder, member.name) as file:
                    member.copy_to(file)
                    if file.tell() < member.size:  # the RAR library gives nothing for these, and no error
                        raise FileError(archive, f"its entry {member.name!r} is a link to another")
    except (unrarlib.BadRarPassword, RuntimeError, UnicodeDecodeError) as error:
        raise FileError(
            archive, f"it has a password, or a compression or file names that cannot be read ({error})"
        ) from None
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip and bz2 report damage as an OSError without a number
            raise
        raise DamagedArchive(archive, f"the archive is damaged or incomplete ({error})") from None
    if not count:
        raise FileError(archive, "no files came out of it: it is empty, or in a version of its format that is too old")
    return count


def _check_room(archive: Path, folder: Path, size: int, files: int) -> None:
    if files > MAX_FILES:
        raise FileError(archive, f"it holds more than {MAX_FILES:,} files, the limit")
    free = shutil.disk_usage(folder).free
    if size > free:
        cause = f"no space to unpack it: it needs {size / 1e6:,.0f} MB, and the cache's disk has {free / 1e6:,.0f} MB"
        raise FileError(archive, f"{cause}; ACTIONKERNELS_CACHE moves the cache")


def _create(archive: Path, folder: Path, name: str) -> IO[bytes]:
    # Read as a Windows path, either slash separates. No link is ever made, so the name alone decides where this goes.
    entry = PureWindowsPath(name)
    if entry.anchor or ".." in entry.parts:
        raise FileError(archive, f"its entry {name!r} points outside the folder that it unpacks to")
    target = folder.joinpath(*entry.parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        return target.open("wb")
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        raise FileError(archive, f"its entry {name!r} is both a file and a folder") from None


def _zip_members(archive: Path) -> Generator[_Member, None, None]:
    def copy(entry: zipfile.ZipInfo, file: IO[bytes]) -> None:
        with package.open(entry) as content:
            shutil.copyfileobj(content, file)

    with zipfile.ZipFile(archive, metadata_encoding="utf-8") as package:
        for entry in package.infolist():
            if not entry.filename.endswith(("/", "\\")):
                yield _Member(entry.filename, entry.file_size, partial(copy, entry))


def _tar_members(archive: Path) -> Generator[_Member, None, None]:
    with tarfile.open(archive) as package:
        for entry in package:
            try:
                content = package.extractfile(entry)  # for a link, the content of its target in the archive
            except (KeyError, RecursionError):
                raise FileError(archive, f"its link {entry.name!r} points outside the archive") from None
            if content:
                yield _Member(entry.name, entry.size, partial(shutil.copyfileobj, content))
        while package.fileobj and package.fileobj.read(1 << 20):  # the compressor checks its checksum at the very end
            pass


def _rar_members(archive: Path) -> Generator[_Member, None, None]:
    """The library's own loops would go through the archive once for each file, and take a bad header for the end."""
    is_read = False

    def copy(header: unrarlib.RarHeader, file: IO[bytes]) -> None:
        nonlocal is_read
        is_read, errors = True, []

        def write(chunk: bytes) -> None:
            try:
                file.write(chunk)
            except OSError as error:  # it would be lost on the way through C
                errors.append(error)

        header.test(write)
        if errors:
            raise errors[0]

    with unrarlib.RarArchive.open_for_processing(archive) as package:
        while not (status := unrarlib.RARReadHeaderEx(package.handle, fields := unrarlib.RARHeaderDataEx())):
            header, is_read = unrarlib.RarHeader(package, fields), False
            if not header.Flags & unrarlib.FLAGS_RHDF_DIRECTORY:
                name = header.FileNameW.encode("utf-16", "surrogatepass").decode("utf-16")  # RAR 3 leaves pairs apart
                yield _Member(name, header.UnpSize + (header.UnpSizeHigh << 32), partial(copy, header))
            if not is_read:
                header.skip()
        if status == _RAR_MISSING_PASSWORD:
            raise FileError(archive, "it has a password")
        if status != _RAR_END_OF_ARCHIVE:
            raise unrarlib.BadRarFile(status, f"a header cannot be read or is older than RAR 3, error {status}")
