"""A sensor, a core, and its answers on pins, LEDs and a UART."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import Out

from bitpond.hdl.base.lanes import gathered
from bitpond.hdl.base.pipeline import counter, piped, saturate, staged
from bitpond.hdl.core import CoreHardware
from bitpond.hdl.link.uart import UartTransmitter
from bitpond.model.core.lines import LineFormat
from bitpond.model.stages.sources.spec import SAMPLE_BITS, I2s, Pdm, Source, SpiAdc

from .i2s import I2sPort
from .lines import LineWriter
from .pdm import PdmPort
from .port import PINS, SensorPort
from .spi_adc import SpiAdcPort

PORTS: dict[type[Source], type[SensorPort]] = {I2s: I2sPort, Pdm: PdmPort, SpiAdc: SpiAdcPort}
BEATS_PER_SECOND = 4


def result_names(form: LineFormat) -> list[str]:
    """The one-bit outputs that tell of answers."""
    classes = [f"class{bit}" for bit in range(form.class_bits)]
    return ["alarm", "event"] if form.alarm else [*classes, "fresh", "event"] * bool(classes)


class Standalone(wiring.Component):
    """Runs from reset at `hertz`, with `divisor` clocks a bit on `tx`. `depth` words can wait.

    `alarm`, or `class0` and up, hold the latest answer; for words, the latest word. `fresh` toggles
    a clock after each. `event` is high for a quarter to half a second after an alarm, a word or a
    change of class. `alive` blinks while the sensor is heard and no sample has been lost.
    """

    tx: Signal
    alive: Signal

    def __init__(
        self, core: CoreHardware, source: Source, hertz: float, divisor: int, depth: int
    ) -> None:
        self._core, self._source, self._form = core, source, LineFormat.of(core.core)
        self._hertz, self._divisor, self._depth = hertz, divisor, depth
        outputs = dict.fromkeys([*result_names(self._form), "alive"], Out(1))
        super().__init__(PINS | outputs | {"tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m, form = Module(), self._form
        m.submodules.core = core = self._core
        m.submodules.port = port = PORTS[type(self._source)](self._source, self._hertz)
        m.submodules.writer = writer = LineWriter(form, core.engine.ports)
        m.submodules.uart = uart = UartTransmitter(self._divisor)
        for name, member in PINS.items():
            outer, inner = getattr(self, name), getattr(port, name)
            m.d.comb += outer.eq(inner) if member.flow == Out else inner.eq(outer)
        wiring.connect(m, writer.o, uart.i)
        overrun = self._feed(m, port.o)

        place, whole = counter(m, core.engine.answer_words, core.o.valid)
        word = staged(m, core.o.p.data.word_select(place, core.engine.ports.output_bits))
        valid, ended = Signal(), Signal()
        m.d.sync += [valid.eq(core.o.valid), ended.eq(core.o.valid & whole & core.o.p.last)]
        m.d.comb += [core.o.ready.eq(whole), self.tx.eq(uart.tx)]
        m.d.comb += [writer.i.valid.eq(valid), writer.i.data.eq(word)]
        status = Cat(word[0] & form.alarm, staged(m, core.saturated), overrun, ~port.heard)
        m.d.comb += writer.status.eq(status)

        _, beat = counter(m, round(self._hertz / BEATS_PER_SECOND), Const(1))
        beats, last_beat = counter(m, BEATS_PER_SECOND, beat)
        m.d.sync += self.alive.eq(~beats[-1] & port.heard & ~overrun)
        news = word[: form.class_bits] != form.classes - 1 if form.words else Const(1)
        overdue = Signal(init=1)  # a line a second shows that a chip which hears no word is there
        m.d.sync += overdue.eq(beat & last_beat | overdue & ~writer.told)
        m.d.comb += writer.wanted.eq(news | overdue)
        if result_names(form):
            self._show(m, word, ended & news, beat)
        return m

    def _feed(self, m: Module, samples: Any) -> Value:
        """Hand the samples to the core as words. Returns whether any was ever lost."""
        source, core = self._source, self._core
        m.submodules.queue = queue = SyncFIFOBuffered(width=source.bits, depth=self._depth)
        settled, overrun = Signal(init=not source.settling), Signal()
        if source.settling:
            _, last = counter(m, source.settling * source.channels, samples.valid)
            m.d.sync += settled.eq(settled | samples.valid & last)
        shift = source.bits + source.gain.bit_length() - 1 - SAMPLE_BITS
        m.d.sync += [
            queue.w_data.eq(saturate(samples.data.shift_left(shift), source.bits)),
            queue.w_en.eq(samples.valid & settled),
            overrun.eq(overrun | queue.w_en & ~queue.w_rdy),
        ]
        word, queued = Signal(core.engine.ports.input_bits), queue.r_data
        m.d.comb += word.eq(
            Cat(queued[:-1], ~queued[-1]) if source.unsigned else queued.as_signed()
        )
        width = core.engine.beat_words
        beats = queue.r_stream
        beats = piped(m, beats, word) if width == 1 else gathered(m, beats, word, width)
        m.d.comb += [core.i.valid.eq(beats.valid), core.i.p.data.eq(beats.p)]
        m.d.comb += beats.ready.eq(core.i.ready)
        if source.window:
            self._mark(m, beats.valid & beats.ready, source.channels // width)
        return overrun

    def _mark(self, m: Module, taken: Value, beats_per_row: int) -> None:
        """End a sequence with each window, and cut it into near-equal segments."""
        window, marks = self._source.window, self._core.i.p.marks
        segments = getattr(self._core.core, "segments", 1)
        row, last = counter(m, window, taken & counter(m, beats_per_row, taken)[1])
        cuts = {(window * cut - 1) // segments for cut in range(1, segments)} - {window - 1}
        # A transfer comes every other clock at most, which leaves time for this register.
        m.d.sync += marks.end_segment.eq(row.matches(*sorted(cuts)))
        m.d.comb += marks.end_sequence.eq(last)

    def _show(self, m: Module, word: Value, answered: Value, beat: Value) -> None:
        form, lit = self._form, Signal(2)
        *names, _ = result_names(form)
        pins = Cat(getattr(self, name) for name in names if name != "fresh")
        latest = Signal(len(pins), init=form.classes - 1 if form.words else 0)
        m.d.comb += pins.eq(latest)
        with m.If(answered):
            m.d.sync += latest.eq(word)
        if form.classes:
            fresh = getattr(self, names[-1])
            m.d.sync += fresh.eq(fresh ^ staged(m, answered))
        notable = word[0] if form.alarm else form.words | (word[: len(pins)] != latest)
        with m.If(staged(m, answered & notable)):
            m.d.sync += lit.eq(0b11)
        with m.Elif(beat):
            m.d.sync += lit.eq(lit >> 1)
        m.d.comb += getattr(self, result_names(form)[-1]).eq(lit[0])
