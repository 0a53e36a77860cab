"""A design on a board, as a back end like any other."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from bitpond.model import Backend, Core, LinkError, Trace, engine_of
from bitpond.model.base.spec import Ints
from bitpond.model.engines.memory import STATES_COLUMN, bus_columns, plastic_columns
from bitpond.model.protocol import BAUDS, IDENTITY, IDENTITY_COLUMN, MAX_FRAME, VERSION, Op

from .link.port import BaudRefused, Port
from .link.transport import BoardWasReset, Transport, Wire

TIMEOUT = 3.0

Commands = tuple[Ints, Ints, Ints]
"""Commands' bytes end to end, the length of each, and the length of each one's reply."""


class BoardDriver(Backend):
    """Talks to a chip that holds `core`, and checks that it does: on connecting, and after every
    reset of the board. With `load`, a chip that holds another design of the same shape is given
    this one instead. Without it, weights that the chip has learnt since are left as they are.
    """

    batch_states = 1 << 22

    def __init__(self, core: Core, wire: Wire, *, load: bool = False) -> None:
        super().__init__(core.ports)
        self.core, self._wire, self._loads = core, wire, load
        self._transport = Transport(wire, TIMEOUT)
        self._in_step = False
        self.reset()

    def reset(self) -> None:
        if self._in_step:
            with suppress(BoardWasReset):
                self._exchange(_alike([[Op.RESET, Op.SYNC]], 1))
                return
        self._connect()

    def load(self, core: Core) -> None:
        """Replace the chip's design by another of the same shape, such as one with a new readout.

        Only columns that differ are sent, and all are read back. The chip is reset. The change
        lasts until the FPGA is next configured.
        """
        if engine_of(core).shape_id() != engine_of(self.core).shape_id():
            raise LinkError("that design has another shape than the board's: build and flash it")
        self._store(core, self.read_columns())
        self.core = core
        self.reset()

    def learnt(self) -> Core:
        return _learnt(self.core, self.read_columns())

    def read_columns(self) -> dict[int, Ints]:
        """The chip's present contents, by bus column."""
        sizes = {n: len(words) for n, words in bus_columns(engine_of(self.core).regions()).items()}
        if not sizes:
            return {}
        commands = [part for n, size in sizes.items() for part in _reading(n, size)]
        replies = np.split(
            self._exchange(*commands), np.cumsum([1 + 2 * n for n in sizes.values()])
        )
        return {n: reply[1:].copy().view("<u2") for n, reply in zip(sizes, replies, strict=False)}

    def read_states(self) -> Ints:
        """The states after the last row."""
        return self._exchange(*_reading(STATES_COLUMN, self.ports.states))[1:].copy().view("<i2")

    def close(self) -> None:
        if isinstance(self._wire, Port):
            self._wire.close()

    def _connect(self) -> None:
        if not self._transport.open(TIMEOUT):
            raise LinkError(NO_ANSWER)
        self._in_step = True
        try:
            self._check_design()
        except BaseException:
            self._in_step = False
            raise

    def _check_design(self) -> None:
        identity = self._exchange(*_reading(IDENTITY_COLUMN, IDENTITY.size // 2))[1:]
        version, size_bits, shape_id = IDENTITY.unpack(identity.tobytes())
        if version != VERSION or shape_id != engine_of(self.core).shape_id():
            raise LinkError(
                f"the board holds another design (shape {shape_id.hex()}, link version {version}; "
                f"this one is {engine_of(self.core).shape_id().hex()}, {VERSION}): "
                "build and flash this one"
            )
        self._transport.window = (1 << size_bits) - MAX_FRAME - 1
        held = self.read_columns()
        if self._loads:
            self._store(self.core, held)
        elif set(_differing(self.core, held)).difference(
            *plastic_columns(engine_of(self.core).regions()).values()
        ):
            raise LinkError(
                "the board holds another design, of the same shape but with other weights: "
                "flash this one, or send it over the link with `bitpond load`"
            )

    def _store(self, core: Core, held: dict[int, Ints]) -> None:
        commands = []
        for column, words in _differing(core, held).items():
            writes = np.broadcast_arrays(Op.WRITE, words & 0xFF, words >> 8, Op.SYNC)
            commands += [_seeking(column), _alike(np.column_stack(writes), 1)]
        if commands:
            self._exchange(*commands)
            if _differing(core, self.read_columns()):
                self._in_step = False
                raise LinkError("the board did not keep what was written to it")

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        ports, count = self.ports, len(rows)
        answered, output_bytes = ports.answered(marks), ports.output_words * ports.output_bits // 8
        words = rows.astype(f"<i{ports.input_bits // 8}").view(np.uint8)
        # Every command needs a reply, so where a row may bring none, a SYNC follows each.
        syncs = int(ports.per_sequence)
        requests = np.column_stack([marks, words, np.full((count, syncs), Op.SYNC)])
        sizes = np.full((count, 1), requests.shape[1])
        reply_sizes = (answered * output_bytes + syncs)[:, None]
        if states:
            parts = _joined(_reading(STATES_COLUMN, ports.states))
            requests, sizes, reply_sizes = (
                np.hstack([own, np.tile(part, (count, 1))])
                for own, part in zip((requests, sizes, reply_sizes), parts, strict=True)
            )
        replies = self._exchange((requests.ravel(), sizes.ravel(), reply_sizes.ravel()))
        ends = reply_sizes.sum(axis=1).cumsum()[:, None]
        starts = ends - reply_sizes.sum(axis=1)[:, None]
        outputs = replies[starts[answered] + np.arange(output_bytes)]
        recorded = replies[ends[: count * states] + np.arange(-2 * ports.states, 0)]
        return Trace(
            outputs.view(f"<i{ports.output_bits // 8}").astype(np.int64), recorded.view("<i2")
        )

    def _exchange(self, *commands: Commands) -> Ints:
        if not self._in_step:
            raise LinkError("an earlier call broke off, so the board's state is unknown: reset it")
        requests, sizes, reply_sizes = _joined(commands)
        if not len(sizes):
            return np.zeros(0, np.uint8)
        self._in_step = False
        replies = self._transport.exchange(
            requests.astype(np.uint8).tobytes(), sizes.cumsum(), reply_sizes.cumsum()
        )
        self._in_step = True
        return np.frombuffer(replies, np.uint8)


NO_ANSWER = (
    "no answer from the board: check that this is its serial port (an FT2232H has two, and it is "
    "the second), that a bitpond bitstream was flashed whole, and that the baud rate is the build's"
)


def connect(core: Core, port: str, *, baud: int | None = None, load: bool = False) -> BoardDriver:
    """Open a serial port, find the board's baud rate unless it is given, and check its design."""
    wire, refusals = Port(port), {}
    rates = [baud] if baud else BAUDS
    try:
        for seconds, rate in product((0.2, 1.0), rates):
            try:
                wire.set_baud(rate)
            except BaudRefused as refusal:
                refusals[rate] = str(refusal)
                continue
            if Transport(wire, TIMEOUT).open(seconds):
                return BoardDriver(core, wire, load=load)
        silence = [f"{port}: {NO_ANSWER}"] * (len(refusals) < len(rates))
        raise LinkError("; ".join([*silence, *refusals.values()]))
    except BaseException:
        wire.close()
        raise


def _learnt(core: Core, held: dict[int, Ints]) -> Core:
    regions = engine_of(core).regions()
    plastic = plastic_columns(regions).items()
    fields = {name: regions[name].unpack([held[n] for n in columns]) for name, columns in plastic}
    return engine_of(core).with_learnt(fields) if fields else core


def _differing(core: Core, held: dict[int, Ints]) -> dict[int, Ints]:
    wanted = bus_columns(engine_of(core).regions())
    return {n: words for n, words in wanted.items() if not np.array_equal(words, held[n])}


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
