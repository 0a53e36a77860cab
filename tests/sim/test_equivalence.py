"""The model against every simulation of the hardware."""

from contextlib import closing

import numpy as np
import pytest
from designs import (
    BUSY_RULE,
    CORES,
    KINDS_THEN_VARIANTS,
    learning,
    random_classifier,
    random_delay_classifier,
    random_dense,
    random_forecaster,
    random_matcher,
    random_memory,
    verilog_of,
)
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from strategies import reservoir_options, seeds

from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import Fixed, InputError, Readout, Stochastic, engine_of
from bitpond.model.core.classifier import sequence_marks
from bitpond.sim.amaranth_sim import AmaranthSimulation
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.equivalence import Comparison, compare
from bitpond.sim.icarus import IcarusSimulation
from bitpond.sim.netlist import synthesised
from bitpond.sim.vectors import stimulus

few = settings(max_examples=6, phases=[Phase.generate])


def compiled(core, lanes=None, stalls=0.3):
    engine = engine_of(core, lanes)
    return CompiledSimulation(engine, core_verilog(engine).encode(), stalls)


def assert_equivalent(core, simulation, samples):
    with closing(simulation):
        result = compare(core, simulation, *stimulus(core.ports, samples), reset_at=samples // 3)
    assert result == Comparison(samples, 0, None)


@pytest.mark.parametrize("name", CORES)
def test_amaranths_simulator(name):
    core = CORES[name]()
    assert_equivalent(
        core,
        AmaranthSimulation(engine_of(core), stalls=0.3),
        min(25, 1500 // engine_of(core).rough_clocks()) + 3,
    )


@pytest.mark.parametrize("name", KINDS_THEN_VARIANTS)
def test_the_verilog_under_cocotb_with_no_undefined_output_from_power_up(name):
    core = CORES[name]()
    assert_equivalent(
        core,
        IcarusSimulation(engine_of(core), verilog_of(name), 0.3),
        min(40, 3000 // engine_of(core).rough_clocks()) + 3,
    )


@pytest.mark.parametrize("name", CORES)
def test_the_compiled_verilog_over_a_long_run(name):
    core = CORES[name]()
    for stalls in (0, 0.9):
        simulation = CompiledSimulation(engine_of(core), verilog_of(name), stalls)
        assert_equivalent(core, simulation, 200_000 // engine_of(core).rough_clocks())


@few
@given(seeds, reservoir_options, st.integers(1, 4), st.sampled_from([16, 32]))
def test_random_forecasters(seed, options, outputs, word_bits):
    core = random_forecaster(seed, outputs, word_bits, seed % 5, derived=seed % 4, **options)
    assert_equivalent(core, compiled(core), 300)


@few
@given(seeds, reservoir_options, st.integers(2, 5), st.integers(1, 3), st.sampled_from([1, 2, 19]))
def test_random_classifiers(seed, options, classes, segments, step_bits):
    core = random_classifier(seed, classes, segments, 4 + seed % 13, step_bits, **options)
    assert_equivalent(core, compiled(core), 300)


@pytest.mark.parametrize(
    ("lanes", "noisy"), [(n, False) for n in (1, 2, 4, 32, 128, 256)] + [(1, True), (32, True)]
)
def test_every_number_of_lanes_gives_the_same_bits(lanes, noisy):
    core = random_forecaster(5, arithmetic=Stochastic(length=256, noisy=noisy), active=45)
    assert_equivalent(core, compiled(core, lanes), 60)


@pytest.mark.parametrize(
    ("arithmetic", "lanes", "fan_in", "products"),
    [
        (Stochastic(length=256), 256, 3, 0),
        (Stochastic(length=256), 128, 3, 0.3),
        (Stochastic(length=64), 1, 2, 0.3),
        (Stochastic(length=1024), 1024, 2, 0.3),
        (Fixed(width=11), 1, 16, 0.3),
    ],
)
def test_late_reads_products_and_waits_in_any_pipeline(arithmetic, lanes, fan_in, products):
    options = {"fan_in": fan_in, "products": products, "lag": 12, "layered": True}
    core = random_forecaster(6, arithmetic=arithmetic, active=60, **options)
    assert_equivalent(core, compiled(core, lanes), 150)


@pytest.mark.slow
def test_the_longest_lags_in_the_ice40s_large_ram():
    core = random_forecaster(3, 1, arithmetic=Fixed(), channels=1, delays=0, active=3, lag=4095)
    lags = [[4095, 1, 1], [2, 3000, 1], [1, 700, 2048]]
    core = core.replace(reservoir=core.reservoir.replace(lags=lags))
    netlist = synthesised(verilog := core_verilog(engine_of(core)).encode())
    rows, marks = stimulus(core.ports, 9000)[0], sequence_marks([4500, 4500])
    for text in (verilog, netlist):
        assert compare(core, CompiledSimulation(engine_of(core), text), rows, marks).mismatches == 0


@pytest.mark.parametrize("weight", [-(2**15), 2**15 - 1])
def test_the_accumulator_at_its_extremes(weight):
    core = random_forecaster(7, outputs=1, word_bits=32, channels=13, delays=0, active=1)
    readout = Readout(weights=np.full((1, 14), weight), biases=[-(2**29)], shifts=[4])
    core = core.replace(readout=readout, differenced=(), anchors=(-1,))
    rows, marks = np.repeat([[-(2**15)], [2**15 - 1]], 13, axis=1), np.zeros(2, np.uint8)
    assert abs(core.model().run(rows).outputs).max() > 2**29
    assert compare(core, compiled(core), rows, marks).mismatches == 0


@pytest.mark.parametrize(("lms", "stdp"), [(True, False), (False, True), (True, True)])
@pytest.mark.parametrize("options", [{"fan_in": 2, "delays": 0}, {"word_bits": 32, "fan_in": 4}])
def test_designs_that_learn(lms, stdp, options):
    core = learning(random_forecaster(8, outputs=1 + stdp, **options), lms, stdp, shift=14 * stdp)
    assert_equivalent(core, compiled(core, lanes=4), 5000)


@pytest.mark.parametrize(
    ("lanes", "options"),
    [
        (1, {"stdp": BUSY_RULE.replace(depression=0)}),
        (16, {"bipolar": True, "shape": (1, 1)}),
        (64, {"bipolar": True, "length": 256, "stdp": BUSY_RULE}),
    ],
)
def test_dense_layers(lanes, options):
    core = random_dense(9, **options)
    assert_equivalent(core, compiled(core, lanes), 2000)


@pytest.mark.parametrize(
    ("lanes", "options"),
    [
        (1, {"nodes": 1, "slip": 0}),
        (2, {"nodes": 24, "difference": 0, "slip": -700, "width": 11, "step_bits": 9}),
        (3, {"delay_frames": 1, "segments": 1, "step_bits": 1}),
        (6, {"delay_frames": 1, "taps": [5], "classes": 2}),
        (12, {"delay_frames": 1, "segments": 1, "classes": 5}),
        (12, {"delay_frames": 3, "slip": 0, "width": 6, "step_bits": 2}),
        (12, {"delay_frames": 9, "segments": 3, "classes": 8}),
    ],
)
def test_a_delay_loop_gives_the_same_bits_at_any_number_of_nodes_per_clock(lanes, options):
    core = random_delay_classifier(lanes, **options)
    assert_equivalent(core, compiled(core, lanes, stalls=0.3 * (lanes % 2)), 1500)


def test_a_frame_in_each_clock_and_no_gap_between_words():
    core = random_delay_classifier(0, classes=10, segments=1)
    rows, marks = np.zeros((3000, 3), int), sequence_marks([30] * 100)
    assert 3000 < compiled(core, 12, stalls=0).stream_clocks(rows, marks) < 3080


@pytest.mark.parametrize(
    "core",
    [
        random_memory(1, pixels=2, patterns=1, harmonic=0),
        random_memory(2, pixels=64, patterns=2, shift=10, harmonic=30_000),
        random_memory(3, pixels=130, patterns=10, shift=18, steps=60),
        random_matcher(4, pixels=2, max_failures=0, coupling_shift=0, gain=30_000),
        random_matcher(5, pixels=40, max_failures=6, coupling_shift=6, steps=50),
    ],
    ids=lambda core: f"{core.kind}-{core.pixels}",
)
def test_pll_networks(core):
    assert_equivalent(core, compiled(core), 150)


def test_answers_that_are_not_taken_hold_up_the_words_behind_them():
    core = random_delay_classifier(0, classes=8)
    rows, marks = stimulus(core.ports, 100)[0], sequence_marks([1] * 100)
    assert compare(core, compiled(core, 12, stalls=0.9), rows, marks).mismatches == 0


@pytest.mark.parametrize("core", [random_classifier(0), random_delay_classifier(0)])
def test_tied_scores_go_to_the_first_class(core):
    core = core.replace(weights=np.repeat(core.weights[:, :1], 3, axis=1))
    assert_equivalent(core, compiled(core), 50)


@pytest.mark.parametrize(
    "name", ["stochastic", "refined", "classifier", "labeller", "delay", "pll_memory"]
)
def test_a_reset_in_any_clock_of_a_stalled_run_leaves_nothing_behind(name):
    core = CORES[name]()
    simulation, (rows, marks) = (
        CompiledSimulation(engine_of(core), verilog_of(name), 0.5),
        stimulus(core.ports, 6),
    )
    circuit = simulation._circuit
    for clocks in range(1, 200):
        circuit.pins[:5] = [0, 1, clocks % 4, 0, 12345]
        for _ in range(clocks):
            circuit.step()
        circuit.pins[:5] = 0
        simulation.reset()
        assert compare(core, simulation, rows, marks).mismatches == 0


@pytest.mark.parametrize("name", KINDS_THEN_VARIANTS)
def test_the_ice40_netlist_with_its_block_ram_and_dsp_blocks(name):
    core = CORES[name]()
    simulation = CompiledSimulation(engine_of(core), synthesised(verilog_of(name)), 0.3)
    assert_equivalent(core, simulation, min(100, 10_000 // engine_of(core).rough_clocks()))


def test_a_mismatch_names_its_first_step_and_neuron():
    core = CORES["fixed"]()
    biases = core.reservoir.biases + (np.arange(9) == 4) * 100
    other = core.replace(reservoir=core.reservoir.replace(biases=biases))
    result = compare(core, other.model(), *stimulus(core.ports, 20))
    assert (result.first.step, result.first.where) == (0, "neuron 7")
    assert 1 < result.mismatches <= 20


def test_comparing_nothing_is_an_error():
    core = CORES["fixed"]()
    with pytest.raises(InputError, match="no samples"):
        compare(core, core.model(), np.zeros((0, 2), int), np.zeros(0, int))
