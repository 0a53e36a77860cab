"""The exported Verilog, compiled to machine code."""

import io
from typing import Any

from vcd import VCDWriter

from bitpond.model import Engine, ToolError
from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Ints
from bitpond.model.engines.memory import WORD_BITS

from .bench import DRIVEN, OUT_DATA, WATCHED, Job, Simulation, drive, observe, watched
from .compiler.circuit import Circuit


class CompiledSimulation(Simulation):
    """Millions of clocks a second. With `probe`, it can also draw waveforms."""

    def __init__(
        self, engine: Engine[Any], verilog: bytes, stalls: float = 0.0, *, probe: bool = False
    ) -> None:
        super().__init__(engine, stalls)
        ports = self.ports
        word_bits = {
            DRIVEN[-1]: ports.input_bits,
            WATCHED[OUT_DATA]: ports.output_bits,
            WATCHED[-1]: WORD_BITS,
        }
        outputs = watched(ports.flags_saturation)
        self._circuit = Circuit(verilog, DRIVEN, outputs, word_bits=word_bits, probe=probe)
        data, answer, states = (self._circuit.widths[name] for name in word_bits)
        due = (ports.input_bits * engine.beat_words, ports.output_bits * engine.answer_words)
        if (data, answer) != due or states % WORD_BITS:
            raise ToolError("the Verilog's ports are not as wide as this design's")
        self.state_lanes = states // WORD_BITS

    def simulate(self, job: Job) -> Job:
        _simulate(self._circuit.tick, self._circuit.state, self._circuit.pins, job)
        return job

    def waveform(self, rows: Ints, marks: Ints) -> str:
        """Run some more rows, and return every wire's changes as the text of a VCD file."""
        circuit, job, text = self._circuit, self.job(rows, marks), io.StringIO()
        with VCDWriter(text, timescale="1 ns") as vcd:
            clock = vcd.register_var("core", "clk", "wire", size=1)
            wires = [vcd.register_var("core", name, "wire", n) for name, n in circuit.wires.items()]
            time, going = 0, True
            while going:
                drive(job, circuit.pins)
                circuit.step()
                for wire, level in zip(wires, circuit.pins[-len(wires) :].tolist(), strict=True):
                    vcd.change(wire, time, level % (1 << wire.size))  # type: ignore[operator]
                vcd.change(clock, time, 1)
                vcd.change(clock, time + 5, 0)
                time, going = time + 10, observe(job, circuit.pins)
        return text.getvalue()


@compiled
def _simulate(tick: Any, state: Ints, pins: Ints, job: Job) -> None:
    going = True
    while going:
        drive(job, pins)
        tick(state.ctypes.data, pins.ctypes.data)
        going = observe(job, pins)
