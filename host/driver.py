"""A design on a board, as a back end like any other."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from typing import Any

import numpy as np

from bitpond.model import Backend, Core, Engine, LinkError, Ports, Trace, engine_of
from bitpond.model.base.spec import Ints, check_range
from bitpond.model.engines.memory import STATES_COLUMN
from bitpond.model.engines.parallel.abreast import by_rows
from bitpond.model.protocol import BAUDS

from .control import NO_CONTENTS, Control
from .link.commands import Link
from .link.port import BaudRefused, Port
from .link.transport import BoardWasReset, Wire

BURST_CLOCKS = 20_000
NO_ANSWER = (
    "no answer from the board: check that this is its serial port (an FT2232H has two, and it is "
    "the second), that a bitpond bitstream was flashed whole, and that the baud rate is the build's"
)


class BoardDriver(Backend):
    """Talks to a chip that holds `core`, and checks that it does: on connecting, and after every
    reset of the board. With `load`, a chip that holds another design of the same shape is given
    this one instead. Without it, weights that the chip has learnt since are left as they are.
    """

    batch_states = 1 << 22

    def __init__(self, core: Core, wire: Wire, *, load: bool = False) -> None:
        super().__init__(core.ports)
        self._wire, self._link, self._loads = wire, Link(wire), load
        self._control = Control(engine_of(core), self._link)
        self._rows: Backend | None = None
        self.reset()

    @property
    def engine(self) -> Engine[Any]:
        """What the chip was last found to be."""
        return self._control.engine

    @property
    def core(self) -> Core:
        """The design that the chip was last found with, or given."""
        return self._control.engine.core

    def reset(self) -> None:
        super().reset()
        if self._rows:
            self._rows.reset()
        if self._link.in_step:
            with suppress(BoardWasReset):
                return self._link.reset()
        if not self._link.open():
            raise LinkError(NO_ANSWER)
        with self._trusted_only_if_whole():
            self._link.fill(self._control.identify())
            (self._control.store if self._loads else self._control.check_contents)()
        wide = self.engine.samples_per_clock > 1
        self._rows = (
            by_rows(self.engine, _Transfers(self.engine.ports, self._link)) if wide else None
        )

    def load(self, core: Core) -> None:
        """Replace the chip's design by another of the same shape, such as one with a new readout.

        Only columns that differ are sent, and all are read back. The chip is reset. The change
        lasts until the FPGA is next configured.
        """
        control = Control(engine_of(core) if self.engine.has_contents else self.engine, self._link)
        if control.engine.shape_id() != self._control.engine.shape_id():
            raise LinkError("that design has another shape than the board's: build and flash it")
        with self._trusted_only_if_whole():
            control.store()
        self._control = control
        self.reset()

    def learnt(self) -> Core:
        return self._control.learnt()

    def read_states(self) -> Ints:
        """The states after the last row."""
        return self._control.states()

    def longest_burst(self) -> int:
        """How many transfers the chip and its link can hold back, and its clocks can count."""
        ports, most = self.engine.ports, self.engine.burst_rows
        row_bytes = 1 + max(ports.input_words, ports.output_words) * ports.input_bits // 8
        return min(most, self._link.window // row_bytes, BURST_CLOCKS // self.engine.rough_clocks())

    def burst(self, rows: Ints) -> tuple[Ints, int]:
        """Run some rows from reset at full speed: their outputs, and the clocks taken."""
        transfers = rows.reshape(-1, self.engine.ports.input_words)
        check_range("the number of transfers in a burst", len(transfers), 1, self.longest_burst())
        self.reset()
        self._link.write({STATES_COLUMN: np.array([len(transfers) - 1])})
        outputs = _Transfers(self.engine.ports, self._link).run(transfers).outputs
        clocks = self._link.read({STATES_COLUMN: 1})[STATES_COLUMN][0]
        self.reset()
        return outputs.reshape(len(rows), -1), int(clocks)

    def close(self) -> None:
        if isinstance(self._wire, Port):
            self._wire.close()

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        if states and not self.engine.has_contents:
            raise LinkError(NO_CONTENTS + ", so its states cannot be read")
        if self._rows:
            return self._rows.run(rows, marks)
        return self._link.run(self.ports, rows, marks, states, self.position)

    @contextmanager
    def _trusted_only_if_whole(self) -> Iterator[None]:
        """After a failure in here, nothing runs until a reset has checked the chip again."""
        try:
            yield
        except BaseException:
            self._link.in_step = False
            raise


class _Transfers(Backend):
    """An engine's own rows, over a link that its driver resets."""

    def __init__(self, ports: Ports, link: Link) -> None:
        super().__init__(ports)
        self._link = link

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        return self._link.run(self.ports, rows, marks, states, self.position)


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
            if Link(wire).open(seconds):
                return BoardDriver(core, wire, load=load)
        silence = [f"{port}: {NO_ANSWER}"] * (len(refusals) < len(rates))
        raise LinkError("; ".join([*silence, *refusals.values()]))
    except BaseException:
        wire.close()
        raise
