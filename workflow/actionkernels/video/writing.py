"""Frames to a video file."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from os import PathLike
from pathlib import Path

import av
import numpy as np

from actionkernels.errors import FileError
from actionkernels.files import atomic_path

_H264 = "libx264", {"crf": "18", "preset": "veryfast"}
_ENCODERS = {
    ".mp4": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".webm": ("libvpx-vp9", {"crf": "24", "b": "0", "cpu-used": "5"}),
    ".avi": ("mpeg4", {"qmin": "2", "qmax": "2"}),
    ".mpg": ("mpeg1video", {"qmin": "2", "qmax": "2"}),
}


def write_video(path: str | PathLike[str], bgr_frames: Iterable[np.ndarray], frame_rate: float) -> None:
    """Write uint8 BGR frames of one size. The suffix chooses the codec, and equal frames give equal bytes.

    An odd width or height is padded by a repeated last column or row, which players need.
    """
    path = Path(path)
    if path.suffix.lower() not in _ENCODERS:
        raise FileError(path, f"a video's name must end in one of {', '.join(_ENCODERS)}")
    codec, options = _ENCODERS[path.suffix.lower()]
    frames = iter(bgr_frames)
    first = next(frames, None)
    if first is None:
        raise FileError(path, "there are no frames to write")
    height, width = first.shape[:2]
    with (
        atomic_path(path) as partial,
        partial.open("wb") as file,
        av.open(file, "w", container_options={"fflags": "+bitexact"}) as container,
    ):
        stream = container.add_stream(codec, rate=Fraction(frame_rate).limit_denominator(1001), options=dict(options))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        encoder.thread_count = 1
        reformatter = av.video.reformatter.VideoReformatter()
        for index, image in enumerate(chain([first], frames)):
            if width % 2 or height % 2:
                image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
            frame = reformatter.reformat(av.VideoFrame.from_ndarray(image, format="bgr24"), format="yuv420p", threads=1)
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
