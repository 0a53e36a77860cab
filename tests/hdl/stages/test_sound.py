"""The filter bank and the word finder: plain reference, compiled model and Verilog all agree."""

import numpy as np
import pytest
from designs import random_bank, random_classifier, random_delay_classifier, random_spotter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from strategies import seeds

from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import FilterBank, Microphone, WordFinder, engine_of
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.stages.sound import reference
from bitpond.model.stages.sound.kernel import FilterBankRunner, WordFinderRunner
from bitpond.sim.compiled import CompiledSimulation
from bitpond.sim.compiler.circuit import Circuit
from bitpond.sim.equivalence import compare
from bitpond.sim.vectors import vectors

RINGING = FilterBank(hop=50, tunings=[8192, -8192, 0], dampings=[7, 7, 1])
"""Two of its bands are unstable, so they saturate."""


def bursts(rng, count, size):
    """Noise whose volume jumps about, from silence to full scale."""
    volumes = (2 ** rng.uniform(-1, 17, count)).repeat(rng.integers(1, size, count))
    return (rng.normal(size=len(volumes)) * volumes).clip(-(2**15), 2**15 - 1).astype(int)


def levels(bank, samples):
    return FilterBankRunner(bank, bank.bands).run(samples, sequence_marks([len(samples)]))


@pytest.mark.parametrize("bank", [Microphone().filter_bank(), random_bank(0), RINGING])
def test_the_filter_bank_in_any_batches_is_its_reference(bank):
    rng, runner = np.random.default_rng(0), FilterBankRunner(bank, bank.bands)
    first, second = bursts(rng, 8, 300), bursts(rng, 4, 100)
    rows, marks = np.r_[first, second], sequence_marks([len(first), len(second)])
    parts = zip(np.array_split(rows, 17), np.array_split(marks, 17), strict=True)
    expected = np.vstack([reference.levels(bank, first), reference.levels(bank, second)])
    assert np.array_equal(np.vstack([runner.run(*part) for part in parts]), expected)


@pytest.mark.parametrize("microphone", [Microphone(), Microphone(bands=32, high_hz=7600)])
def test_levels_are_the_logarithms_of_the_ideal_filters_outputs(microphone):
    bank = microphone.filter_bank()
    sound = np.random.default_rng(0).normal(size=100 * bank.hop)
    for volume in (400, 8000):
        ideal = []
        for tuning, damping in zip(bank.tunings, bank.dampings, strict=True):
            section = (
                np.array([1, 0, -1]) / 2 ** (damping + 1),
                [1, -tuning / 4096, 1 - 0.5**damping],
            )
            passed = lfilter(*section, lfilter(*section, np.diff(sound * volume)))
            ideal.append(8 * np.log2(2 * 16 * bank.hop * np.abs(passed).mean()) - 144)
        found = levels(bank, (sound * volume + 3000).clip(-32768, 32767).astype(int))
        assert found[5:].mean(axis=0) == pytest.approx(np.array(ideal) - 1, abs=1.2)


@given(seeds, st.integers(2, 6), st.integers(1, 4), st.integers(5, 60))
def test_the_finder_in_any_batches_is_its_reference(seed, pause, shortest, depth):
    rng = np.random.default_rng(seed)
    finder = WordFinder(window=16, pause=pause, shortest=shortest, depth=depth)
    loudness = rng.integers(-120, 120, 90).repeat(rng.integers(1, 20, 90))
    frames = loudness[:, None] + rng.integers(-3, 4, (len(loudness), 3))
    runner, found, start = WordFinderRunner(finder, 3), [], 0
    for part in np.array_split(frames, 40):
        for now, ages, rows in zip(*runner.run(part, np.zeros(len(part), np.uint8)), strict=True):
            found.append((start + now, *(start + now - ages), rows.tolist()))
        start += len(part)
    expected = [(*frames, rows.tolist()) for *frames, rows in reference.words(finder, frames)]
    assert found == expected != []


def assert_equivalent(core, rows, marks, lanes=None):
    engine = engine_of(core, lanes)
    simulation = CompiledSimulation(engine, core_verilog(engine).encode(), 0.3)
    assert not compare(core, simulation, rows, marks, len(rows) // 2).first
    assert np.count_nonzero(core.model().run(rows, marks).outputs[:, 0]) > 3


@settings(max_examples=3, phases=[Phase.generate])
@given(seeds, st.integers(2, 9), st.integers(1, 3), st.sampled_from([8, 32]))
def test_random_spotters_in_hardware(seed, bands, segments, window):
    inner = random_classifier(seed, segments=segments, channels=bands)
    core = random_spotter(seed, inner, window=window, shortest=3)
    samples = bursts(np.random.default_rng(seed), 60, 200)[:, None]
    assert_equivalent(core, samples, sequence_marks([777, len(samples) - 777]))


def test_saturating_filters_and_a_loop_that_takes_whole_frames():
    core = random_spotter(0, random_delay_classifier(8))
    rows, marks = vectors(core, 3000, 10_000)[:2]
    assert_equivalent(core, rows, marks, lanes=4)
    core = core.replace(conditioning=[RINGING], finder=core.finder.replace(contrast=4))
    samples = bursts(np.random.default_rng(0), 60, 900)[:, None]
    assert_equivalent(core, samples, sequence_marks([len(samples)]))


def test_at_its_real_time_rate_no_sample_waits_for_a_whole_period():
    core = random_spotter(0).replace(conditioning=[random_bank(0, hop=4)])
    engine, rng = engine_of(core), np.random.default_rng(0)
    longest = np.r_[rng.integers(-9000, 9000, 80), np.zeros(60, int)].tolist() * 2
    driven = ["s_axis_tvalid", "s_axis_tdata", "m_axis_tready", "s_axis_tuser", "rst"]
    circuit = Circuit(core_verilog(engine).encode(), driven, ["s_axis_tready"])

    def keeps_up(period):
        for sample in longest:
            circuit.pins[:5] = [1, sample, 1, 0, 0]
            for _ in range(period):
                circuit.step()
                circuit.pins[0] &= not circuit.pins[5]
            if circuit.pins[0]:
                return False
        return True

    assert keeps_up(engine.real_time_clocks())
    assert not keeps_up(engine.real_time_clocks() // 4)
