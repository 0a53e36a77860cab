"""A build with no host, simulated from power-up, with a sensor on its pins that plays a signal."""

from typing import Any, NamedTuple

import numpy as np

from bitpond.boards.top import Timing
from bitpond.hdl.sources.standalone import result_names
from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Ints
from bitpond.model.core.lines import LineFormat
from bitpond.model.stages.sources.spec import PAD_NS, SAMPLE_BITS, SOURCES, Source

from .compiler.circuit import Circuit

WATCHED = ("clock", "select", "command", "tx", "alive")
RESET, DATA, CLOCK, SELECT, COMMAND = range(5)
I2S, PDM, SPI_ADC = range(len(SOURCES))
SLICE = 1 << 18


class Waveform(NamedTuple):
    """The `clocks` at which any output pin changed, and each one's level from then on."""

    clocks: Ints
    levels: dict[str, Ints]

    def changes(self, name: str) -> Ints:
        """The clocks at which one pin changed."""
        return self.clocks[1:][np.diff(self.levels[name]) != 0]

    def at(self, name: str, clocks: Any) -> Ints:
        """A pin's levels at some clocks."""
        return self.levels[name][self.clocks.searchsorted(clocks, "right") - 1]

    def received(self, timing: Timing) -> bytes:
        """What a UART at the nominal baud rate makes of `tx`."""
        falls, bit = self.changes("tx")[::2], timing.mhz * 1e6 / timing.baud
        starts, free = [], 0.0
        for fall in falls.tolist():
            if fall >= free:
                starts.append(fall)
                free = fall + 9.5 * bit
        bits = self.at("tx", np.add.outer(starts, (np.arange(8) + 1.5) * bit))
        return np.packbits(bits, axis=1, bitorder="little").tobytes()


def play(
    verilog: bytes, source: Source, form: LineFormat, timing: Timing, signal: Ints, clocks: int
) -> Waveform:
    """Run for so many clocks. The sensor sends `signal`, and then its last row for ever.

    That is [row, channel] of an I2S microphone's signed 24-bit samples or of a converter's codes,
    or a PDM microphone's bits. It is as late as its data sheet allows, and wrong until then.
    """
    names = [*WATCHED, *result_names(form)]
    circuit = Circuit(verilog, ["rst", "data"], names)
    circuit.pins[RESET] = 1  # as on a board, while its PLL locks
    for _ in range(8):
        circuit.step()
    circuit.pins[RESET] = 0
    kind = list(SOURCES.values()).index(type(source))
    delay = int((source.limits.delay + PAD_NS) * timing.mhz / 1000) - 1  # an edge is seen late
    rows = np.asarray(signal, np.int64).reshape(len(signal), -1)
    sensor, seen = np.array([0, 1, 0, 0, 0, -1, 0]), np.full(SLICE + 1, -1)
    times, states = [], []
    for start in range(0, clocks, SLICE):
        part = seen[: 1 + min(SLICE, clocks - start)]
        _run(circuit.tick, circuit.state, circuit.pins, kind, delay, rows, sensor, part[1:])
        changed = np.flatnonzero(np.diff(part))
        times.append(start + changed)
        states.append(part[changed + 1])
        seen[0] = part[-1]
    packed = np.concatenate(states)
    levels = {name: (packed >> n & 1).astype(np.int8) for n, name in enumerate(names)}
    return Waveform(np.concatenate(times), levels)


@compiled
def _run(
    tick: Any, state: Ints, pins: Ints, kind: int, delay: int, rows: Ints, sensor: Ints, seen: Ints
) -> None:
    """Each part counts rising edges from the start of its frame, and sends after falling ones."""
    clock, select, count, command, bit, row, wait = sensor
    for now in range(len(seen)):
        tick(state.ctypes.data, pins.ctypes.data)
        seen[now] = 0
        for n in range(CLOCK, len(pins)):
            seen[now] |= (pins[n] & 1) << n - CLOCK
        rose, fell = (pins[CLOCK] & 1) > clock, (pins[CLOCK] & 1) < clock
        clock, level = pins[CLOCK] & 1, pins[SELECT] & 1
        if kind == I2S and rose:
            row += select > level
            count, select = (count + 1) * (level == select), level
        elif kind == SPI_ADC and level:
            count = command = 0
        elif kind == SPI_ADC and rose and (count or pins[COMMAND]):
            count += 1
            if count <= 5:
                command = command << 1 | pins[COMMAND] & 1
                row += command == 0b11000
        elif kind == PDM and (fell or row < 0):
            row, fell = row + 1, True
        if fell:
            values, wait = rows[min(row, len(rows) - 1)], delay
            if kind == PDM:
                bit = values[0]
            elif kind == I2S:
                driven = select < len(values) and count < SAMPLE_BITS
                bit = values[select] >> SAMPLE_BITS - 1 - count & 1 if driven else 1
            elif 6 <= count < 19 and 0 <= command - 0b11000 < len(values):
                bit = values[command - 0b11000] >> 18 - count & 1
            else:
                bit = 1
        pins[DATA] = bit ^ (wait > 0 or (kind == PDM and clock == 1))
        wait = max(wait - 1, 0)
    sensor[:] = clock, select, count, command, bit, row, wait
