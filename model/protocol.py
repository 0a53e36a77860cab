"""The serial link's frames and commands. docs/formats.md describes the protocol."""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

from .core.spec import ID_BYTES

VERSION = 1
BAUDS = (3_000_000, 1_000_000, 115_200)
"""The rates that boards are built for, in the order that the driver tries them."""
FLAG, ESCAPE, ESCAPE_XOR = 0x7E, 0x7D, 0x20
HEADER = struct.Struct("<BH")
CRC_BYTES = 4
MAX_FRAME = 255
"""The most bytes in a frame, header and CRC included, before escaping."""
MAX_PAYLOAD = MAX_FRAME - HEADER.size - CRC_BYTES
FRAME_EFFICIENCY = MAX_PAYLOAD / (MAX_FRAME * (1 + 2 / 256) + 2)
"""The payload's share of the wire, after flags and the escapes that random bytes need."""
OFFSET_BITS = 16

IDENTITY_COLUMN = 0xFF
IDENTITY = struct.Struct(f"<BB{ID_BYTES}s")
"""What that column holds: the protocol's version, log2 of the buffer size, and the shape ID."""


class Kind(IntEnum):
    """A frame's first byte."""

    DATA = 0
    """Either way: the bytes of the stream from `offset` on."""
    OPEN = 1
    """To the chip: start both streams at offset 0, and reset the core."""
    REWIND = 2
    """To the chip: send your stream again from `offset`."""
    CLOSED = 3
    """From the chip: it has not been opened since it was last reset."""


class Op(IntEnum):
    """A command's first byte. Smaller numbers are the marks of an input row, whose words follow."""

    RESET = 32
    SEEK = 33
    """Followed by a 24-bit row number and a column number."""
    READ = 34
    """Answered by a 16-bit word; moves to the next row."""
    WRITE = 35
    """Followed by a 16-bit word; moves to the next row."""
    SYNC = 36
    """Answered by one byte, once all before it is done."""


class Frame(NamedTuple):
    """One checksummed piece of a byte stream."""

    kind: int
    offset: int
    payload: bytes = b""

    def encode(self) -> bytes:
        """The bytes on the wire."""
        body = HEADER.pack(self.kind, self.offset % (1 << OFFSET_BITS)) + self.payload
        body += zlib.crc32(body).to_bytes(CRC_BYTES, "little")
        for special in (ESCAPE, FLAG):
            body = body.replace(bytes([special]), bytes([ESCAPE, special ^ ESCAPE_XOR]))
        return bytes([FLAG, *body, FLAG])


class FrameParser:
    """Finds the intact frames in a stream of bytes, and drops all else."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, received: bytes) -> list[Frame]:
        """The frames that these bytes complete."""
        *bodies, rest = (self._unfinished + received).split(bytes([FLAG]))
        self._unfinished = rest[: 2 * MAX_FRAME + 1]
        return [frame for body in bodies if (frame := _decode(body))]


def _decode(body: bytes) -> Frame | None:
    for special in (FLAG, ESCAPE):
        body = body.replace(bytes([ESCAPE, special ^ ESCAPE_XOR]), bytes([special]))
    content, crc = body[:-CRC_BYTES], int.from_bytes(body[-CRC_BYTES:], "little")
    if len(content) < HEADER.size or zlib.crc32(content) != crc:
        return None
    kind, offset = HEADER.unpack_from(content)
    return Frame(kind, offset, content[HEADER.size :])
