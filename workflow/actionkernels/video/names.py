"""Which files count as videos and frames, going by their names. The Snakefile uses this, so it stays light."""

import os
import re
from pathlib import Path

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".avi", ".divx", ".mkv", ".webm", ".ogv", ".flv", ".f4v"),
    *(".mpg", ".mpeg", ".m1v", ".m2v", ".vob", ".mod", ".ts", ".mts", ".m2ts", ".wmv", ".asf", ".mxf", ".dv", ".nut"),
    *(".h264", ".264", ".h265", ".hevc", ".mjpg", ".mjpeg", ".y4m", ".ivf", ".rm", ".rmvb", ".gif"),
)
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")
RATE_FILE = "frame_rate.txt"  # in a folder of frames, which has no other way to tell
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "icon\r"}
NO_RATE = f"seconds mean nothing in a folder of frames, until a file {RATE_FILE} in it gives its frames a second"


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def is_video_name(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def frame_files(folder: Path) -> list[Path]:
    """The numbered images directly inside a folder, in playing order."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if is_frame_name(entry.name) and not entry.is_dir()]
    return [folder / name for name in sorted(names, key=natural_order)]


def folder_content(folder: Path) -> list[Path]:
    """All that bears on the video in a folder of frames."""
    return [*frame_files(folder), *filter(Path.exists, [folder / RATE_FILE])]


def lacks_rate(path: Path) -> bool:
    return path.is_dir() and not (path / RATE_FILE).exists()


def is_frame_name(name: str) -> bool:
    return is_image_name(name) and not is_hidden(name) and any(character.isdigit() for character in name)
