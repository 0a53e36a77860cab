"""The host's end of the link's two byte streams. Lost or damaged frames are sent again."""

import time
from collections import deque
from typing import Protocol

import numpy as np

from bitpond.model import LinkError
from bitpond.model.base.spec import Ints
from bitpond.model.protocol import MAX_FRAME, MAX_PAYLOAD, OFFSET_BITS, Frame, FrameParser, Kind

STALL_SECONDS = 60.0
"""How long a chip that still answers may go without finishing a command."""


class Wire(Protocol):
    """A serial line, and the clock that its time-outs run on."""

    seconds_per_byte: float

    def write(self, data: bytes) -> None:
        """Send bytes, as a serial port does: perhaps not all intact."""

    def read(self) -> bytes:
        """Whatever has arrived, after waiting a moment if nothing has."""

    def now(self) -> float:
        """Seconds since some fixed time."""
        return time.monotonic()


class BoardWasReset(LinkError):
    """The chip has lost its state, and perhaps its contents."""


class Transport:
    """Sends commands and collects their replies, each byte exactly once.

    `window` is the most that may be under way in either direction. A silent wire is given up
    after `timeout` seconds.
    """

    def __init__(self, wire: Wire, timeout: float) -> None:
        self._wire, self._timeout = wire, timeout
        self.window = MAX_FRAME
        self._parser = FrameParser()
        self._sent = self._received = 0

    def open(self, seconds: float) -> bool:
        """Start both streams afresh, and say whether the chip agreed in time."""
        wire = self._wire
        self._sent = self._received = 0
        start = asked = wire.now()
        while (now := wire.now()) < start + seconds:
            if now >= asked:
                wire.write(Frame(Kind.OPEN, 0).encode())
                asked = now + max(0.05, now - start)
            if Frame(Kind.DATA, 0) in self._parser.feed(wire.read()):
                return True
        return False

    def exchange(self, requests: bytes, request_ends: Ints, reply_ends: Ints) -> bytes:
        """Send commands and return all their replies.

        Command n ends at `request_ends[n]` in `requests`, and its reply, which cannot be empty,
        at `reply_ends[n]` in the result.
        """
        wire, replies, sent = self._wire, bytearray(), 0
        request_ends = np.concatenate([[0], request_ends])
        unanswered: deque[tuple[int, bytes]] = deque()
        least_wait = 0.05 + 3 * MAX_FRAME * wire.seconds_per_byte
        wait, rewound = least_wait, False
        heard = progressed = tried = wire.now()
        while len(replies) < reply_ends[-1]:
            done, room = reply_ends.searchsorted(
                [len(replies), len(replies) + self.window], "right"
            )
            while unanswered and unanswered[0][0] <= request_ends[done]:
                unanswered.popleft()
            limit = int(min(request_ends[done] + self.window, request_ends[room]))
            batch = b""
            # A short frame wastes the wire, so it goes only if it is the last or all else is done.
            while sent < limit and (
                limit - sent >= MAX_PAYLOAD
                or limit == len(requests)
                or sent < request_ends[done + 1]
            ):
                payload = requests[sent : min(sent + MAX_PAYLOAD, limit)]
                frame = Frame(Kind.DATA, self._sent + sent, payload).encode()
                sent += len(payload)
                unanswered.append((sent, frame))
                batch += frame
            wire.write(batch)

            before, skipped = len(replies), False
            for kind, offset, payload in self._parser.feed(wire.read()):
                if kind == Kind.CLOSED:
                    raise BoardWasReset("the board was reset, so the run's state is lost")
                heard = wire.now()
                known = (self._received + len(replies) - offset) % (1 << OFFSET_BITS)
                replies += payload[known:]
                skipped = known >= 1 << OFFSET_BITS - 1
            now = wire.now()
            if len(replies) > before:
                # A slow chip, or a slow emulator, earns more patience than a quick one.
                wait = max(least_wait, 0.9 * wait, 0 if rewound else 3 * (now - progressed))
                progressed, tried, rewound = now, now, False
            if now - heard > self._timeout + wait or now - progressed > STALL_SECONDS:
                raise LinkError("the board stopped answering: check its cable and its power")
            rewind = Frame(Kind.REWIND, self._received + len(replies)).encode()
            if skipped and not rewound:
                wire.write(rewind)
                tried, rewound = now, True
            elif now - tried > wait:
                again = rewind + b"".join(frame for _, frame in unanswered)
                wire.write(again)
                # The chip may not get to these before it has read all that went earlier.
                tried, rewound = now + len(again) * wire.seconds_per_byte, True
                wait = min(1.5 * wait, max(wait, self._timeout / 4))
        if len(replies) > reply_ends[-1]:
            raise LinkError("the board sent more than was asked for: is another program using it?")
        self._sent += sent
        self._received += len(replies)
        return bytes(replies)
