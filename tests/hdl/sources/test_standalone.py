"""Whole top levels against simulated sensors: the answers, and the pins against the data sheets."""

import numpy as np
import pytest
import soundfile
from designs import design_of, random_classifier, random_detector, random_forecaster, random_spotter
from sensors import modulated, on_codes, run

from bitpond.boards.sensors.feeding import source_for
from bitpond.boards.top import Timing
from bitpond.flow.listen import results
from bitpond.host.data import read_inputs
from bitpond.model import Channel, ClippingWarning, Decimation, Fixed, Stochastic
from bitpond.model.core.lines import Status
from bitpond.model.stages.sources.kernel import samples_of, words_of

RNG = np.random.default_rng
FAST_UART = Timing(24, 3_000_000)


def forecaster(channels, **options):
    return random_forecaster(3, channels=channels, arithmetic=Fixed(), active=4, **options)


def assert_told(done, design, predicted, least):
    numbers = [line.number for line in done.lines if line.number < len(predicted)]
    told = design.decode(np.array([line.words for line in done.lines[: len(numbers)]]))
    assert len(numbers) >= least
    assert len(np.unique(told, axis=0)) > 1
    np.testing.assert_array_equal(told, predicted[numbers])
    assert {line.tag for line in done.lines} == {design.core.design_id()[:4]}


def test_two_i2s_microphones_play_a_file(tmp_path):
    design = design_of(forecaster(2)).replace(sample_rate=48_000)
    source = source_for(design, "i2s").replace(settling=3)
    words = RNG(0).integers(-(2**15), 2**15, (150, 2)).astype(np.int16)
    soundfile.write(tmp_path / "played.wav", words, 48_000)
    samples = np.vstack([np.full((3, 2), 12345), words.astype(int) << 8 | 0xA5])
    done = run(design, source, samples, Timing(48, 6_000_000))
    predicted = design.predict(read_inputs(tmp_path / "played.wav", design).inputs)
    assert_told(done, design, predicted, 45)
    assert set(np.diff([line.number for line in done.lines])) == {3}, "the UART has time for these"
    assert not any(line.status for line in done.lines)

    # INMP441, table 3
    sck, ws = done.ns("clock"), done.ns("select")
    rises = sck[::2]
    assert np.diff(sck).min() >= 50
    assert np.diff(rises).min() >= 312
    assert 1e9 / np.diff(rises).mean() == pytest.approx(64 * 48_000, rel=2e-5)
    assert set(np.diff(rises.searchsorted(ws))) == {32}
    assert (ws - rises[rises.searchsorted(ws) - 1]).min() >= 20


def test_a_pdm_microphone_and_the_model_take_the_same_bits():
    design = design_of(forecaster(1, outputs=1)).replace(sample_rate=16_000)
    source = source_for(design, "pdm", gain=4).replace(settling=20)
    time = np.arange(100 * source.factor) / (source.factor * source.rate)
    bits = modulated(0.3 * np.sin(2 * np.pi * 700 * time) + 0.03)
    done = run(design, source, bits, Timing(30, 3_750_000), rows=100)
    words = words_of(source, samples_of(source, bits))
    assert words.max() == 2**15 - 1, "the gain saturates"
    assert_told(done, design, design.predict(words / 2**15), 80)

    # T5838, table 7
    edges = done.ns("clock")
    halves = np.diff(edges)
    periods = halves[1:] + halves[:-1]
    assert 1e9 / 3.7e6 <= periods.min() <= periods.max() <= 2500
    assert 1e9 / periods.mean() == pytest.approx(2.048e6, rel=2e-5)
    assert np.abs(halves[1:] / periods - 0.5).max() <= 0.05
    assert halves.min() >= 70


def test_a_converter_feeds_a_classifier_in_windows():
    core = random_classifier(2, classes=5, segments=3, channels=3, arithmetic=Fixed(), active=4)
    design = on_codes(core, more=[Decimation(factor=2)], sample_rate=50_000 / 3)
    codes = RNG(0).integers(0, 4096, (25, 10, 3))
    done = run(design, source_for(design, "spi-adc", window=10), codes.reshape(-1, 3), FAST_UART)
    labels = design.predict(list(codes))
    assert_told(done, design, labels, 24)
    fresh = done.waveform.changes("fresh")
    pins = sum(done.waveform.at(f"class{bit}", fresh - 1) << bit for bit in range(3))
    np.testing.assert_array_equal(np.array(design.labels)[pins], labels)
    assert done.waveform.changes("event")[0] == fresh[(pins != 0).argmax()]

    # MCP3208, at 2.7 V
    sck, cs, din = done.ns("clock"), done.ns("select"), done.ns("command")
    rises, selects, releases = sck[::2], cs[::2], cs[1::2]
    assert np.diff(sck).min() >= 250
    assert np.diff(rises).min() >= 1000 - 1e-6
    assert set(np.diff(rises.searchsorted(selects))) == {19}
    assert (rises[rises.searchsorted(selects[:-1])] - selects[:-1]).min() >= 100
    assert (selects[1:] - releases[: len(selects) - 1]).min() >= 500
    assert np.abs(din[:, None] - rises[:200]).min() >= 50
    assert np.diff(selects[::3]).mean() == pytest.approx(3e9 / 50_000, rel=2e-5)


def test_words_are_held_on_the_pins_and_each_gets_a_line():
    core = random_spotter(1, random_classifier(1, classes=4, channels=3, arithmetic=Fixed()))
    design = design_of(core).replace(sample_rate=40_000)
    volumes = np.tile([30, 9000], 7).repeat(np.tile([130, 50], 7))
    sound = (RNG(0).normal(size=len(volumes)) * volumes).clip(-32768, 32767).astype(int)
    source = source_for(design, "i2s").replace(settling=0)
    done = run(design, source, sound << 8, FAST_UART, rows=len(sound) + 200)
    words = design.words(sound / 2**15)
    assert len({word.label for word in words}) > 1
    assert done.lines[0].words == [0, 0, 3], "a line shows that the chip is there"
    told = results(design, 40_000 / 12, done.lines)
    assert told["label"] == [word.label for word in words]
    for name in ("time", "start", "end"):
        assert told[name] == pytest.approx([getattr(w, name) / 40_000 for w in words], abs=1e-6)
    fresh = done.waveform.changes("fresh")
    for clocks in (fresh - 1, np.r_[fresh[1:] - 3, done.waveform.clocks[-1]]):
        pins = done.waveform.at("class0", clocks) + 2 * done.waveform.at("class1", clocks)
        assert [design.labels[number] for number in pins] == told["label"]


@pytest.mark.slow
def test_an_engine_that_takes_and_gives_whole_rows():
    design = design_of(forecaster(2)).replace(sample_rate=8000)
    words = RNG(0).integers(-(2**15), 2**15, (60, 2))
    source = source_for(design, "i2s").replace(settling=0)
    done = run(design, source, words << 8, FAST_UART, engine=design.engine_for("parallel"))
    assert_told(done, design, design.predict(words / 2**15), 60)


def test_no_alarm_is_lost_on_a_slow_uart_and_faults_are_told():
    slow = random_detector(2, hold_off=9, channels=1, arithmetic=Stochastic(length=256))
    outputs = [Channel(name=name, offset=0, step=1) for name in ("score", "alarm")]
    design = on_codes(slow, 100, 3000, sample_rate=40_000, outputs=outputs)
    codes = RNG(0).integers(100, 3001, 420)
    codes[20] = 3001
    source, engine = source_for(design, "spi-adc"), design.engine_for(lanes=1)
    done = run(design, source, codes, Timing(24, 500_000), engine=engine)
    with pytest.warns(ClippingWarning):
        scores, alarms = design.predict(codes).T
    numbers, told = [line.number for line in done.lines], results(design, 1, done.lines)
    assert np.diff(numbers).min() > 3
    assert told["score"] == scores[numbers].tolist()
    assert told["alarm"] == (np.diff(alarms.cumsum()[numbers], prepend=0) > 0).tolist()
    assert sum(told["alarm"]) > max(2, alarms[numbers].sum())
    rises, fall = (edges := done.waveform.changes("alarm"))[::2], edges[1]
    steps = np.rint(np.diff(rises) / (fall - rises[0]))
    assert steps.tolist() == np.diff(np.flatnonzero(alarms))[: len(steps)].tolist()
    assert done.waveform.changes("event").tolist() == [rises[0] + 1], "it outlasts the pulse"

    faults = [line.status & ~Status.ALARM for line in done.lines]
    assert list(dict.fromkeys(faults)) == [0, Status.SATURATED, Status.SATURATED | Status.OVERRUN]
    assert done.waveform.levels["alive"][[0, -1]].tolist() == [0, 0]
    assert len(done.waveform.changes("alive")) == 2
