"""The two places that frames come from: a video file and a folder of numbered images."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from actionkernels.errors import FileError
from actionkernels.video.names import RATE_FILE, frame_files, lacks_rate
from actionkernels.video.truncation import is_truncated

MAX_LONG_SIDE, MAX_SHORT_SIDE = 8192, 4320
ASSUMED_FRAME_RATE = 25.0
_DAMAGED_SHARE = 0.05  # real files have the odd packet that does not decode
_TIME_JUMP = 10.0  # seconds; in broadcast formats a longer gap is a reset of the clock

# Only formats that hold their own data: playlists and image patterns would open other files or addresses.
_FORMATS = (
    "avi,mov,matroska,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,nut,ivf,rm,gif,apng,yuv4mpegpipe,h264,hevc,m4v,obu,"
    "mjpeg,jpeg_pipe,wav,mp3,flac,aac"
)
_OPEN_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# While it looks at the streams, FFmpeg must not decode a frame that will be refused.
_DECODER_OPTIONS = {"max_pixels": str((MAX_LONG_SIDE + 64) * (MAX_SHORT_SIDE + 64)), "threads": "1"}


@dataclass(frozen=True)
class VideoInfo:
    """The size is that of the upright picture. `seconds` and `frames` come from the header, and may be a little off."""

    width: int
    height: int
    frame_rate: float
    seconds: float
    frames: int


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_LONG_SIDE or min(width, height) > MAX_SHORT_SIDE:
        raise FileError(path, f"its frames are {width}x{height}, past the limit of {MAX_LONG_SIDE}x{MAX_SHORT_SIDE}")


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[int, int]]:
    """Whether to transpose a frame for display, and then the signs of its rows' and columns' directions."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    (a, b, _), (c, d, _), _ = np.eye(3) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)
    return (True, (b, c)) if abs(b) > abs(a) else (False, (d, a))


class VideoFile:
    def __init__(self, path: Path, container: InputContainer) -> None:
        self._path, self._container = path, container
        self._format = container.format.name.split(",")[0]
        streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise FileError(path, "it has no video stream")
        self._stream = stream = streams[0]
        if stream.codec_context is None:
            raise FileError(path, "there is no decoder for its video codec")
        _check_size(path, stream.codec_context.width, stream.codec_context.height)
        stream.codec_context.thread_count = 1
        self._rate = self._frame_rate()
        self._reformatter = VideoReformatter()

        self._packet_count, self._end = 0, 0.0
        self._packets = self._demux()

        # Only a decoded frame tells the rotation.
        self._decoded = self._decode()
        first = next(self._decoded, None)
        if first is None:
            raise FileError(path, "it has no frame that can be decoded")
        self._decoded = chain([first], self._decoded)
        self._origin = self._timestamp(first) or 0.0
        self._is_transposed, self._steps = _orientation(first)
        width, height = (first.height, first.width) if self._is_transposed else (first.width, first.height)
        seconds = self._seconds()
        self.info = VideoInfo(width, height, self._rate, seconds, stream.frames or round(seconds * self._rate))

    def _frame_rate(self) -> float:
        rates = [float(rate) for rate in (self._stream.guessed_rate, self._stream.average_rate) if rate]
        rates = [rate for rate in rates if rate < 1000] or [ASSUMED_FRAME_RATE]
        # With a variable rate, the guess can be a multiple of any that occurs.
        return rates[0] if rates[0] < 1.1 * rates[-1] else rates[-1]

    def _seconds(self) -> float:
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return max(0, self._container.duration or 0) / av.time_base

    def _timestamp(self, frame: av.VideoFrame) -> float | None:
        # AVI stores no display times, and FFmpeg's guesses are off by a frame where there are B-frames.
        ticks = frame.dts if self._format == "avi" else frame.best_effort_timestamp
        time_base = self._stream.time_base
        return None if ticks is None or time_base is None else ticks * time_base.numerator / time_base.denominator

    def _demux(self) -> Iterator[av.Packet]:
        for packet in self._container.demux(self._stream):
            self._packet_count += bool(packet.size)
            if packet.pts is not None and packet.time_base:
                self._end = max(self._end, packet.pts * float(packet.time_base))
            yield packet

    def measure(self) -> VideoInfo:
        """`info`, with the length counted from the packets where no header gives it. No frames can be read after."""
        if self.info.seconds and self._format not in ("mpeg", "mpegvideo"):
            return self.info
        deque(self._packets, maxlen=0)
        seconds = max(self._packet_count / self._rate, self._end - self._origin + 1 / self._rate)
        return replace(self.info, seconds=seconds, frames=self._packet_count)

    def _decode(self) -> Iterator[av.VideoFrame]:
        decoded = failed = 0
        for packet in self._packets:
            try:
                frames = self._stream.decode(packet)
            except (av.InvalidDataError, av.error.PermissionError, av.error.ArgumentError):
                failed += bool(decoded)  # a stream cut between key frames starts with failures
                continue
            for frame in frames:
                _check_size(self._path, frame.width, frame.height)
                decoded += 1
                yield frame
        if failed > max(1, _DAMAGED_SHARE * decoded):
            raise FileError(self._path, f"it is damaged: {failed} frames cannot be decoded")

    def timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Every frame with its time in seconds, which starts at 0 and always rises."""
        return self._timed(self._decoded, -1 / self._rate)

    def _timed(self, frames: Iterator[av.VideoFrame], time: float) -> Iterator[tuple[float, av.VideoFrame]]:
        longest_gap = _TIME_JUMP if self._format in ("mpeg", "mpegts") else np.inf
        origin = self._origin
        for frame in frames:
            stamp = self._timestamp(frame)
            if stamp is not None and 0 < stamp - origin - time <= longest_gap:
                time = stamp - origin
            else:
                time += 1 / self._rate
                if stamp is not None and abs(stamp - origin - time) > 0.5:
                    origin = stamp - time
            yield time, frame

    def frames_from(self, seconds: float) -> Iterator[tuple[float, av.VideoFrame]] | None:
        """Frames from a key frame at or before a time, or None if the file has no index that leads to one."""
        if not self._stream.time_base or self._format not in ("avi", "mov", "matroska"):
            return None
        self._container.seek(int((self._origin + seconds) / self._stream.time_base), stream=self._stream)
        self._packets = self._demux()
        return self._timed(self._decode(), -1 / self._rate)

    def to_bgr(self, frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
        if self._is_transposed:
            width, height = height, width
        # Bicubic is what OpenCV asks for; at an unchanged size it only affects the chroma of odd-sized frames.
        interpolation = "AREA" if width < frame.width else "BICUBIC"
        converted = self._reformatter.reformat(frame, width, height, "bgr24", interpolation=interpolation, threads=1)
        image = cv2.transpose(converted.to_ndarray()) if self._is_transposed else converted.to_ndarray()
        if self._steps[0] < 0:
            image = cv2.flip(image, 0)
        return cv2.flip(image, 1) if self._steps[1] < 0 else image


class FrameFolder:
    def __init__(self, path: Path) -> None:
        self._files = frame_files(path)
        if not self._files:
            raise FileError(path, "it is a folder without numbered frames, such as 1.jpg, 2.jpg")
        height, width = self._load(self._files[0]).shape[:2]
        count, rate = len(self._files), ASSUMED_FRAME_RATE if lacks_rate(path) else self._stated_rate(path / RATE_FILE)
        self.info = VideoInfo(width, height, rate, count / rate, count)

    @staticmethod
    def _stated_rate(path: Path) -> float:
        text = path.read_text("utf-8-sig", "replace")
        number = re.fullmatch(r"\s*(\d{1,3}([.,]\d+)?)\s*(fps)?\s*", text, re.IGNORECASE)
        if not number or not (rate := float(number[1].replace(",", "."))):
            raise FileError(path, "it must hold one number under 1000 in UTF-8, the frames a second, such as 29.97")
        return rate

    @staticmethod
    def _load(path: Path) -> np.ndarray:
        from PIL import Image

        try:
            with Image.open(path) as header:
                _check_size(path, *header.size)
        except Image.DecompressionBombError:
            raise FileError(path, f"it is past the limit of {MAX_LONG_SIDE}x{MAX_SHORT_SIDE}") from None
        except OSError as error:
            raise FileError(path, error.strerror or "it is not an image, or is truncated") from None
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
        if image is None:
            raise FileError(path, "the image is damaged or truncated")
        return image

    def measure(self) -> VideoInfo:
        return self.info

    def timed_frames(self) -> Iterator[tuple[float, Path]]:
        return self.frames_from(0.0)

    def frames_from(self, seconds: float) -> Iterator[tuple[float, Path]]:
        first = min(max(0, int(seconds * self.info.frame_rate)), len(self._files) - 1)
        return ((index / self.info.frame_rate, self._files[index]) for index in range(first, len(self._files)))

    def to_bgr(self, frame: Path, width: int, height: int) -> np.ndarray:
        image = self._load(frame)
        if image.shape[:2] == (height, width):
            return image
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


# Tags need not be UTF-8. PyAV 19 accepts them unasked, and has dropped this argument.
_ANY_TAGS: dict = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


def _open_container(path: Path, file: BinaryIO) -> InputContainer:
    try:
        # FFmpeg gets an open file, never a name, which it might take for an address or a pattern.
        options = _OPEN_OPTIONS | _DECODER_OPTIONS
        return av.open(file, "r", options=options, **_ANY_TAGS)
    except (av.FFmpegError, OSError):
        file.seek(4)
        if file.read(4) == b"ftyp":
            raise FileError(path, "it is truncated or was never finished: its index is missing") from None
        raise FileError(path, "it is not a video, or its header is damaged") from None


@contextmanager
def open_source(path: Path) -> Iterator[VideoFile | FrameFolder]:
    """Open a video or frame folder. Whatever goes wrong while it is open becomes a FileError."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            yield FrameFolder(path)
            return
        if not stat.S_ISREG(status.st_mode):
            raise FileError(path, "it is not a regular file")
        if not status.st_size:
            raise FileError(path, "the file is empty")
        # Opened by descriptor, the file has no name whose suffix could mislead FFmpeg about the format.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        with os.fdopen(descriptor, "rb") as file, _open_container(path, file) as container:
            if is_truncated(file, status.st_size, container):
                raise FileError(path, "it is truncated: the file ends before its header says that it should")
            yield VideoFile(path, container)
    except FileNotFoundError as error:
        raise FileError(error.filename or path, "no such file") from None
    except av.FFmpegError as error:
        raise FileError(path, f"it cannot be decoded: {error.strerror}") from None
    except OSError as error:
        raise FileError(path, f"it cannot be read: {error.strerror or error}") from None
