"""The C driver, compiled, against the simulated Verilog and the model."""

import subprocess
import warnings

import numpy as np
import pytest
from designs import CORES, design_of, loop_free_forecaster, random_classifier, random_forecaster
from soc import ENGINES, QUICK, STRICT, Chip, Firmware, bus_verilog

from bitpond.flow.export.c import c_files
from bitpond.hdl.bus.registers import Register
from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import Channel, Mark, engine_of
from bitpond.model.base.files import write_files
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.engines.memory import bus_columns
from bitpond.sim.vectors import stimulus

SLOW = [(name, ["axi-lite", "wishbone"][n % 2]) for n, name in enumerate(ENGINES)]
EVERY_CORE = QUICK + [
    pytest.param(*case, marks=pytest.mark.slow) for case in SLOW if case not in QUICK
]
BOTH = 3
pytestmark = pytest.mark.xdist_group("bus")


def firmware(folder, chip=None, **designs):
    engine = chip.engine.name if chip else None
    for module, design in designs.items():
        write_files(folder, c_files(design, design.engine_for(engine), module))
    return Firmware(folder, chip)


def system(folder, name, bus, **others):
    chip = Chip(bus_verilog(name, bus), ENGINES[name]())
    core = chip.engine.core
    designs = {module: design_of(each) for module, each in {"own": core, **others}.items()}
    return core, chip, firmware(folder, chip, **designs)


def retrained(core):
    """A core of the same shape, and other contents."""
    if hasattr(core, "readout"):
        return core.replace(readout=core.readout.replace(weights=core.readout.weights[:, ::-1]))
    field = next(name for name in ("weights", "couplings", "pattern") if hasattr(core, name))
    return core.replace(**{field: np.flip(getattr(core, field))})


def steps_as_the_model(c, chip, core, count):
    ports, model = core.ports, core.model()
    answer, states = np.zeros(ports.output_words, np.int64), np.zeros(ports.states, np.int16)
    for row, mark in zip(*stimulus(ports, count), strict=True):
        due = model.step(row, mark)
        assert c.step(c.core, row, int(mark), answer) == (c.OK if len(due.outputs) else c.EMPTY)
        assert all((answer == words).all() for words in due.outputs)
        if len(due.states) and chip.engine.has_contents:
            assert c.states(c.core, states) == c.OK
            assert states.tolist() == due.states[0].tolist()
    assert not c.events(c.core) & c.EVENTS_REFUSED
    return model.learnt()


@pytest.mark.parametrize(("name", "bus"), EVERY_CORE)
def test_it_runs_as_the_model_before_and_after_loading_a_second_design(name, bus, tmp_path):
    second, stranger = retrained(ENGINES[name]().core), random_forecaster(0, active=4)
    core, chip, c = system(tmp_path, name, bus, second=second, stranger=stranger)
    assert c.open(c.core, None, c.design("stranger"), BOTH) == c.OTHER_SHAPE
    assert c.open(c.core, None, c.design("own"), BOTH) == c.OK
    learnt = steps_as_the_model(c, chip, core, 24)
    for number, words in bus_columns(engine_of(learnt, name=chip.engine.name).regions()).items():
        held = np.zeros(len(words), np.uint16)
        assert (c.contents(c.core, number - 1, held), held.tolist()) == (c.OK, words.tolist())
    assert c.load(c.core, c.design("stranger")) == c.OTHER_SHAPE
    if not chip.engine.has_contents:
        assert c.states(c.core, None) == c.NO_MEMORY
    if not chip.engine.regions():
        assert c.load(c.core, c.design("second")) == c.OTHER_SHAPE
        return
    assert c.load(c.core, c.design("second")) == c.OK
    steps_as_the_model(c, chip, second, 24)


def test_a_core_with_other_weights_runs_nothing_until_it_is_loaded(tmp_path):
    second = retrained(CORES["classifier"]())
    core, chip, c = system(tmp_path, *QUICK[1], second=second)
    assert c.open(c.core, None, c.design("second"), 0) == c.OTHER_CONTENTS
    rows, marks = stimulus(core.ports, 20)
    chip.offer(rows, marks)
    chip.tick(100)
    assert (len(chip.offered), c.reset(c.core)) == (rows.size, c.OTHER_CONTENTS)
    assert c.load(c.core, c.design("second")) == c.OK
    due = second.model().run(rows, marks).outputs
    chip.until(lambda: len(chip.received) == due.size)
    assert (
        chip.received
        == due.ravel().tolist()
        != core.model().run(rows, marks).outputs.ravel().tolist()
    )
    assert c.push(c.core, rows[0], 0) == c.pop(c.core, due[0]) == c.NOT_ROUTED


@pytest.mark.parametrize(("name", "bus"), EVERY_CORE)
def test_a_gapless_stream_neither_starves_a_read_of_the_states_nor_loses_by_it(name, bus, tmp_path):
    core, chip, c = system(tmp_path, name, bus)
    assert c.open(c.core, None, c.design("own"), 0) == c.OK
    rows, marks = stimulus(core.ports, 160)
    due, states = core.model().run(rows, marks, states=True), np.zeros(core.ports.states, np.int16)
    chip.offer(rows, marks)
    total = len(chip.offered)
    for share in (0.9, 0.7, 0.5) * chip.engine.has_contents:
        chip.until(lambda: len(chip.offered) < share * total)  # noqa: B023
        assert c.states(c.core, states) == c.OK
        assert chip.offered
        assert states.tolist() in due.states.tolist()
    chip.until(lambda: len(chip.received) == due.outputs.size)
    assert chip.received == due.outputs.ravel().tolist()


@pytest.mark.parametrize(("name", "bus"), EVERY_CORE)
def test_full_queues_lose_nothing_and_the_interrupt_tells_of_results(name, bus, tmp_path):
    core, chip, c = system(tmp_path, name, bus)
    assert c.open(c.core, None, c.design("own"), BOTH) == c.OK
    c.interrupts(c.core, c.EVENTS_RESULT)
    rows, marks = stimulus(core.ports, 90)
    marks |= np.uint8(Mark.END_SEQUENCE)
    due, got, waited = core.model().run(rows, marks).outputs, [], 0

    def pop():
        chip.until(lambda: chip["irq"])
        got.append(np.zeros_like(due[0]))
        assert c.pop(c.core, got[-1]) == c.OK
        chip.tick(2)

    assert not chip["irq"]
    for row, mark in zip(rows, marks.tolist(), strict=True):
        while c.push(c.core, row, mark) == c.FULL:
            chip.tick(100)
            pop()
            waited += 1
    while len(got) < len(due):
        pop()
    assert np.array_equal(got, due)
    assert c.finish(c.core) == c.OK
    assert (waited > 0, chip["irq"], c.pop(c.core, due[0]), chip.received) == (True, 0, c.EMPTY, [])


def test_a_stream_feeds_the_core_while_the_processor_takes_results_and_hears_of_saturation(
    tmp_path,
):
    core, chip, c = system(tmp_path, *QUICK[0])
    assert c.open(c.core, None, c.design("own"), c.CONTROL_POP) == c.OK
    rows, marks = stimulus(core.ports, 20)
    due, answer = core.model().run(rows, marks).outputs, np.zeros(2, np.int64)
    assert core.saturates(rows, marks).any()
    assert c.events(c.core) == 0
    chip.offer(rows, marks)
    chip.until(lambda: chip.access(Register.LEVELS.offset) >> 16 == due.size)
    assert [c.pop(c.core, answer) or answer.tolist() for _ in due] == due.tolist()
    clipped = c.EVENTS_CLIPPED * design_of(core).clipped(due).any()
    assert [c.events(c.core) for _ in range(2)] == [c.EVENTS_SATURATED | clipped, 0]


def test_a_half_sent_row_gives_an_error_and_a_reset_keeps_its_stream_in_step(tmp_path):
    core, chip, c = system(tmp_path, *QUICK[1])
    assert c.open(c.core, None, c.design("own"), 0) == c.OK
    rows, marks = stimulus(core.ports, 9)
    chip.offer(rows, marks)
    rest = [chip.offered.pop() for _ in range(len(chip.offered) - 1)][::-1]
    chip.until(lambda: not chip.offered)
    assert c.states(c.core, None) == c.BUSY
    assert c.reset(c.core) == c.OK
    chip.offered += rest
    due = core.model().run(rows[1:], marks[1:]).outputs
    chip.until(lambda: len(chip.received) == due.size)
    assert chip.received == due.ravel().tolist()


@pytest.mark.slow
def test_a_row_is_several_samples_where_the_core_takes_several_a_clock(tmp_path):
    core = loop_free_forecaster(2, active=4)
    engine = engine_of(core, name="parallel", samples_per_clock=3)
    design = design_of(core)
    write_files(tmp_path, c_files(design, engine, "own"))
    c = Firmware(tmp_path, Chip(core_verilog(engine, bus="axi-lite"), engine))
    own = c.design("own")
    assert c.open(c.core, None, own, BOTH) == c.OK
    signals = np.random.default_rng(0).uniform(-0.9, 0.9, (30, core.ports.input_words))
    due = design.decode(core.model().run(design.encode(signals)[0]).outputs).reshape(10, -1)
    words, answer = np.zeros(signals[:3].size, np.int32), np.zeros(due.shape[1], np.int64)
    for values, wanted in zip(signals.reshape(10, -1), due, strict=True):
        assert c.encode(own, values, words) == c.step(c.core, words, 0, answer) == c.OK
        c.decode(own, answer, got := np.zeros_like(wanted))
        assert got.tolist() == wanted.tolist()


def test_values_are_scaled_to_the_bit_as_in_the_model(tmp_path):
    rng, design = np.random.default_rng(0), design_of(CORES["trend"]())
    scales = [(0.0, 0.5), (-273.15, 1 / 3), (1e9 + 0.1, 1e-7)]
    channels = [Channel(name="x", offset=offset, step=step) for offset, step in scales]
    design = design.replace(inputs=channels, outputs=channels[::-1])
    c, (offsets, steps) = firmware(tmp_path, own=design), np.transpose(scales)
    halves = np.rint(rng.normal(size=(300, 3)) * 10 ** rng.uniform(0, 10, (300, 1))) / 2
    values = np.vstack([offsets + steps * halves, [1e300, -1e300, 0]])
    with warnings.catch_warnings(action="ignore"):
        due = design.encode(values)[0]
    words, decoded = np.zeros(3, np.int32), np.zeros(3)
    for row, wanted in zip(values, due.astype(np.int64), strict=True):
        status = c.CLIPPED if design.clipped(wanted[None]) else c.OK
        assert (c.encode(c.design("own"), row, words), words.tolist()) == (status, wanted.tolist())
        assert c.decode(c.design("own"), wanted, decoded) == status
        assert decoded.tolist() == design.decode(wanted[None])[0].tolist()
    assert c.encode(c.design("own"), np.array([0, np.nan, 0]), words) == c.NOT_A_NUMBER
    assert c.label(c.design("own"), due[0].astype(np.int64)) is None


def test_names_and_labels_stay_text_and_segments_end_as_in_the_model(tmp_path):
    labels = ['say "hi" \\', "??/ */ %s\n#error", "Größe 温度1", "{{ 7 * 7 }}", 2.5, True]
    design = design_of(random_classifier(0, classes=len(labels), segments=3))
    inputs = [c.replace(name=name) for c, name in zip(design.inputs, labels, strict=False)]
    c = firmware(tmp_path, bitpond=design.replace(labels=labels, inputs=inputs))
    own = c.design("bitpond")
    shown = [c.label(own, np.full(len(labels) + 1, n, np.int64)) for n in range(len(labels) + 1)]
    assert shown == [*(str(label).encode() for label in labels), None]
    for rows in range(1, 30):
        marks = [c.marks(own, row, rows) for row in range(rows)]
        assert marks == sequence_marks([rows], 3).tolist()


def test_the_driver_needs_no_library(tmp_path):
    write_files(tmp_path, c_files(design_of(core := CORES["fixed"]()), engine_of(core), "own"))
    bare = ["-ffreestanding", "-fno-stack-protector", "-nostdlib", "-r", "-o", "all.o"]
    subprocess.run(["gcc", *STRICT, *bare, "bitpond.c", "own_design.c"], cwd=tmp_path, check=True)
    needed = subprocess.run(["nm", "-u", "all.o"], cwd=tmp_path, check=True, capture_output=True)
    assert set(needed.stdout.split()) <= {b"U", b"_GLOBAL_OFFSET_TABLE_"}
