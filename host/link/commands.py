"""The link's commands, in batches."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model import LinkError, Ports, Trace
from bitpond.model.base.spec import Ints
from bitpond.model.engines.memory import STATES_COLUMN
from bitpond.model.protocol import MAX_FRAME, Op

from .transport import Transport, Wire

TIMEOUT = 3.0

Commands = tuple[Ints, Ints, Ints]
"""Commands' bytes end to end, the length of each, and the length of each one's reply."""


class Link:
    """Rows, resets and access to memory, over a wire.

    It is `in_step` with the chip from when it is opened until an exchange breaks off.
    """

    def __init__(self, wire: Wire) -> None:
        self._transport, self.in_step = Transport(wire, TIMEOUT), False

    def open(self, seconds: float = TIMEOUT) -> bool:
        """Start afresh, which resets the core, and say whether the chip agreed in time."""
        self.in_step = self._transport.open(seconds)
        return self.in_step

    def fill(self, buffer_bytes: int) -> None:
        """From now on, keep as much under way as the chip's buffers of this size allow."""
        self._transport.window = buffer_bytes - MAX_FRAME - 1

    @property
    def window(self) -> int:
        """How many bytes may be under way."""
        return self._transport.window

    def reset(self) -> None:
        """Reset the core."""
        self._exchange(_alike([[Op.RESET, Op.SYNC]], 1))

    def read(self, sizes: Mapping[int, int]) -> dict[int, Ints]:
        """So many of the first words of some columns."""
        if not sizes:
            return {}
        replies = self._exchange(*(part for n in sizes for part in _reading(n, sizes[n])))
        parts = np.split(replies, np.cumsum([1 + 2 * size for size in sizes.values()]))
        return {n: part[1:].copy().view("<u2") for n, part in zip(sizes, parts, strict=False)}

    def write(self, columns: Mapping[int, Ints]) -> None:
        """Replace the first words of some columns."""
        commands = []
        for column, words in columns.items():
            writes = np.broadcast_arrays(Op.WRITE, words & 0xFF, words >> 8, Op.SYNC)
            commands += [_seeking(column), _alike(np.column_stack(writes), 1)]
        self._exchange(*commands)

    def run(self, ports: Ports, rows: Ints, marks: Ints, states: bool, position: int = 0) -> Trace:
        """Stream rows from a `position` in their sequence, and read each step's states if asked."""
        count, output_bytes = len(rows), ports.output_words * ports.output_bits // 8
        answered, read = ports.answered(marks, position), ports.stepped(marks, position) & states
        words = rows.astype(f"<i{ports.input_bits // 8}").view(np.uint8)
        # Every command needs a reply, so where a row may bring none, a SYNC follows each.
        syncs = int(ports.rows_per_output != 1)
        requests = np.column_stack([marks, words, np.full((count, syncs), Op.SYNC)])
        own = (
            requests,
            np.full((count, 1), requests.shape[1]),
            answered[:, None] * output_bytes + syncs,
        )
        reading = _joined(_reading(STATES_COLUMN, ports.states))
        parts = zip(own, reading, strict=True)
        requests, sizes, reply_sizes = (_followed(*pair, read) for pair in parts)
        replies = self._exchange((requests, sizes, reply_sizes))
        replied = own[2][:, 0] + read * reading[2].sum()
        ends = replied.cumsum()[:, None]
        outputs = replies[(ends - replied[:, None])[answered] + np.arange(output_bytes)]
        recorded = replies[ends[read] + np.arange(-2 * ports.states, 0)]
        return Trace(
            outputs.view(f"<i{ports.output_bits // 8}").astype(np.int64), recorded.view("<i2")
        )

    def _exchange(self, *commands: Commands) -> Ints:
        if not self.in_step:
            raise LinkError("an earlier call broke off, so the board's state is unknown: reset it")
        requests, sizes, reply_sizes = _joined(commands)
        if not len(sizes):
            return np.zeros(0, np.uint8)
        self.in_step = False
        replies = self._transport.exchange(
            requests.astype(np.uint8).tobytes(), sizes.cumsum(), reply_sizes.cumsum()
        )
        self.in_step = True
        return np.frombuffer(replies, np.uint8)


def _alike(requests: ArrayLike, reply_size: int) -> Commands:
    """Commands of one length, each a row."""
    count, size = np.shape(requests)
    return np.ravel(requests), np.full(count, size), np.full(count, reply_size)


def _seeking(column: int) -> Commands:
    return _alike([[Op.SEEK, 0, 0, 0, column, Op.SYNC]], 1)


def _reading(column: int, words: int) -> list[Commands]:
    """Commands whose reply is one byte and then a column's first words."""
    return [_seeking(column), _alike(np.full((words, 1), Op.READ), 2)]


def _joined(commands: Sequence[Commands]) -> Commands:
    requests, sizes, reply_sizes = (np.concatenate(part) for part in zip(*commands, strict=True))
    return requests, sizes, reply_sizes


def _followed(rows: Ints, more: Ints, chosen: np.ndarray) -> Ints:
    """Rows end to end, with `more` after each chosen one."""
    places = (np.flatnonzero(chosen) + 1) * rows.shape[1]
    return np.insert(rows.ravel(), places.repeat(len(more)), np.tile(more, len(places)))
