"""The parallel engine against the model, in every simulator and over the link."""

from contextlib import closing

import numpy as np
import pytest
from designs import CORES, loop_free_forecaster, random_forecaster
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from strategies import reservoir_options, seeds
from wires import SimulatedWire

from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import Timing, link_verilog
from bitpond.flow.verify.verification import exercise
from bitpond.hdl.export.verilog import core_verilog
from bitpond.host.driver import BoardDriver
from bitpond.model import Fixed, LinkError, Stochastic, engine_of
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.engines.parallel.abreast import by_rows
from bitpond.sim.amaranth_sim import AmaranthSimulation
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.emulator import UartBoard
from bitpond.sim.equivalence import Comparison, compare
from bitpond.sim.icarus import IcarusSimulation
from bitpond.sim.netlist import synthesised
from bitpond.sim.vectors import stimulus

FORECASTERS = {name: CORES[name] for name in ("trend", "refined", "refined_fixed")} | {
    "loop": lambda: CORES["loop"]().replace(lms=None),
    "conditioned": CORES["conditioned"],
    "loop_free": lambda: loop_free_forecaster(1, outputs=1, active=12),
}
QUICK_THEN_SLOW = [
    pytest.param(name, marks=[pytest.mark.slow] * (name in ("loop", "conditioned")))
    for name in FORECASTERS
]
SMALL = loop_free_forecaster(2, active=4, outputs=1)


def parallel(core, lanes=None, samples_per_clock=1):
    return engine_of(core, lanes, "parallel", samples_per_clock)


def compiled(engine, stalls=0.3):
    return CompiledSimulation(engine, core_verilog(engine).encode(), stalls)


def assert_equivalent(simulation, samples):
    core = simulation.engine.core
    with closing(by_rows(simulation.engine, simulation)) as backend:
        result = compare(core, backend, *stimulus(core.ports, samples), reset_at=samples // 3)
    assert result == Comparison(samples, 0, None)


@pytest.mark.parametrize("name", QUICK_THEN_SLOW)
def test_a_long_run_with_stalls_and_the_clocks_that_were_promised(name):
    engine = parallel(FORECASTERS[name]())
    verilog = core_verilog(engine).encode()
    assert_equivalent(CompiledSimulation(engine, verilog, 0.9), 2000)
    assert_equivalent(simulation := CompiledSimulation(engine, verilog), 2000)
    if name != "conditioned":
        assert simulation.clocks() == (engine.period, engine.latency)
        assert (engine.period == 1) == (name == "loop_free")


@settings(max_examples=4, phases=[Phase.generate])
@given(seeds, reservoir_options, st.integers(1, 2), st.sampled_from([16, 32]))
def test_random_forecasters(seed, options, outputs, word_bits):
    most = {"channels": 3, "delays": 3, "active": 4, "fan_in": 4}
    if getattr(streams := options["arithmetic"], "length", 0) > 256:  # tables of those are slow
        options["arithmetic"] = streams.replace(length=256)
    options |= {name: min(options[name], size) for name, size in most.items()}
    core = random_forecaster(seed, outputs, word_bits, seed % 2, derived=seed % 4, **options)
    lanes = parallel(core).lane_counts()[:3]
    assert_equivalent(compiled(parallel(core, lanes[seed % len(lanes)])), 200)


@pytest.mark.parametrize(
    ("length", "lanes", "noisy"),
    [(256, 1, False), (256, 32, False), (256, 256, False), (16, 1, True), (32, 4, True)],
)
def test_every_number_of_lanes_gives_the_same_bits(length, lanes, noisy):
    streams = Stochastic(length=length, noisy=noisy)
    core = random_forecaster(5, 1, gate_nodes=1, arithmetic=streams, active=5, products=0.3)
    assert_equivalent(compiled(parallel(core, lanes)), 200)


def test_long_lags_wait_in_ram_and_are_forgotten():
    core = random_forecaster(3, 1, arithmetic=Fixed(width=9), channels=1, delays=0, active=3)
    core = core.replace(
        reservoir=core.reservoir.replace(lags=[[64, 1, 1], [2, 300, 1], [1, 70, 65]])
    )
    rows, marks = stimulus(core.ports, 1200)[0], sequence_marks([700, 64, 436])
    assert len((engine := parallel(core)).footprint().memories) > 1
    assert compare(core, compiled(engine), rows, marks, reset_at=1000).mismatches == 0


def test_answers_wait_for_a_slow_reader_however_many_are_under_way():
    simulation, (rows, marks) = compiled(parallel(SMALL), 0), stimulus(SMALL.ports, 300)
    job = simulation.job(rows, 0 * marks)
    job.stalls[:] = 2 * (np.arange(len(job.stalls)) % 200 < 150)
    assert list(simulation.simulate(job).outputs[:-1]) == list(SMALL.model().run(rows).outputs.flat)


@pytest.mark.parametrize(("width", "word_bits"), [(2, 16), (3, 32)])
def test_rows_abreast_in_runs_of_any_length(width, word_bits):
    core = loop_free_forecaster(3, active=5, channels=3, word_bits=word_bits)
    core = core.replace(envelopes=[(0, 1)], feedback=[0, -1], anchors=[-1, 0], differenced=[0])
    simulation = compiled(engine := parallel(core, samples_per_clock=width), 0)
    assert simulation.clocks().per_row == 1
    assert_equivalent(simulation, 500)
    (rows, _), backend = stimulus(core.ports, 200), by_rows(engine, simulation)
    backend.reset()
    outputs = [backend.run(part).outputs for part in np.split(rows, [1, 7, 60, 61, 66, 150])]
    assert np.array_equal(np.vstack(outputs), core.model().run(rows).outputs)


def test_amaranths_simulator_and_cocotb_with_no_undefined_output():
    engine = parallel(random_forecaster(4, active=2, delays=1))
    assert_equivalent(AmaranthSimulation(engine, 0.3), 12)
    assert_equivalent(IcarusSimulation(engine, core_verilog(engine).encode(), 0.3), 30)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["small", "refined"])
def test_the_netlist(name):
    engine = parallel(SMALL if name == "small" else CORES[name]())
    assert_equivalent(
        CompiledSimulation(engine, synthesised(core_verilog(engine).encode()), 0.3), 300
    )


@pytest.mark.parametrize("width", [pytest.param(1, marks=pytest.mark.slow), 2])
def test_a_board_is_recognised_proves_its_speed_in_bursts_and_loads_nothing(width):
    engine = parallel(SMALL, samples_per_clock=width)
    verilog = link_verilog(engine, BOARDS["ulx3s-85f"], Timing(24, 3_000_000))
    wire = SimulatedWire(UartBoard(verilog.encode(), 8))
    result, _ = exercise(SMALL, driver := BoardDriver(SMALL, wire), 60, 0)
    assert (result.first, result.burst) == (None, (248 * width, 248 + engine.latency))
    with pytest.raises(LinkError, match="states cannot be read"):
        driver.read_states()
    with pytest.raises(LinkError, match="nothing can be loaded"):
        BoardDriver(SMALL, wire, load=True)
    other = SMALL.replace(readout=SMALL.readout.replace(biases=SMALL.readout.biases + 1))
    with pytest.raises(LinkError, match="nothing can be loaded"):
        driver.load(other)
    with pytest.raises(LinkError, match="another design"):
        BoardDriver(other, wire)
