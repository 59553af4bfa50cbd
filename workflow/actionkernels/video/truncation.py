"""Tells a file that was cut short from the sizes that its container declares.

FFmpeg plays what is left without complaint, and frame counts in headers are too often wrong to go by.
"""

import re
from collections.abc import Callable
from typing import BinaryIO

from av.container import InputContainer

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def is_truncated(file: BinaryIO, size: int, container: InputContainer) -> bool:
    def read(offset: int, count: int) -> bytes:
        file.seek(offset)
        return file.read(count)

    position = file.tell()
    try:
        match container.format.name.split(",")[0]:
            case "avi":
                return _riff_end(read) > size + 1  # writers often drop the last padding byte
            case "matroska":
                return _matroska_end(read) > size
            case "mov":
                indexes = [stream.index_entries for stream in container.streams]
                return any(index[-1].pos + index[-1].size > size for index in indexes if len(index))
            case "mpeg":
                return _program_stream_end(read, size) > size
            case "mpegts":
                return all(size % packet_size for packet_size in (188, 192, 204))
            case "flv":
                last_tag = int.from_bytes(read(size - 4, 4), "big")  # each tag is followed by its length
                return last_tag > size - 4 or int.from_bytes(read(size - 3 - last_tag, 3), "big") + 11 != last_tag
            case "asf":
                _, _, properties = read(0, 1 << 16).partition(_ASF_FILE_PROPERTIES)
                return int.from_bytes(properties[24:32], "little") > size
        return False
    finally:
        file.seek(position)


def _riff_end(read: Callable[[int, int], bytes]) -> int:
    end = 0
    while (header := read(end, 8))[:4] == b"RIFF":  # a file past 1 GB has several
        length = int.from_bytes(header[4:], "little")
        if length in (0, 0xFFFFFFFF):  # written to a pipe
            break
        end += 8 + length + length % 2
    return end


def _matroska_end(read: Callable[[int, int], bytes]) -> int:
    head = read(0, 256)
    start = head.find(b"\x18\x53\x80\x67") + 4
    if not 4 <= start < len(head) or not head[start]:
        return 0
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1  # as a browser or live recorder leaves it
    length = int.from_bytes(head[start : start + width], "big") & unknown
    return 0 if length == unknown else start + width + length


def _program_stream_end(read: Callable[[int, int], bytes], size: int) -> int:
    """The end of the last packet, found by stepping from packet to packet through the file's tail."""
    offset = max(0, size - (1 << 17))
    tail = read(offset, size - offset)
    packet_header = re.compile(rb"\x00\x00\x01[\xbb-\xff](..)", re.DOTALL)
    end = max(0, tail.find(b"\x00\x00\x01\xba"))
    while header := packet_header.search(tail, end):
        end = header.end() + int.from_bytes(header[1], "big")
    return offset + end
