"""What a sensor can feed, and the pins that it takes."""

from dataclasses import replace

import pytest
from designs import CORES, design_of, random_classifier, random_forecaster
from sensors import on_codes

from bitpond.boards.catalog import BOARDS, Attached
from bitpond.boards.sensors.feeding import source_for
from bitpond.boards.sensors.pins import assign
from bitpond.boards.top import Top
from bitpond.model import Channel, Cochlea, InputError
from bitpond.model.core.lines import LineFormat
from bitpond.model.stages.sources.spec import I2s

ONE, THREE = (random_forecaster(1, channels=count) for count in (1, 3))
SCALED = design_of(ONE).replace(inputs=[Channel(name="x", offset=2.5, step=0.01)])
CLASSIFIER = on_codes(random_classifier(1, step_bits=4), sample_rate=100)
TEN_CLASSES = LineFormat("0000", {10: 2}, classes=10)


@pytest.mark.parametrize(
    ("kind", "span", "words"),
    [
        ("spi-adc", (0, 4095), (12, True)),
        ("SPI_ADC", (0, 1023), (10, True)),
        ("spi-adc", (-2048, 2047), (12, False)),
        ("spi-adc", (500, 900), (12, True)),
        ("i2s", (-(2**23), 2**23 - 1), (24, False)),
        ("pdm", (-(2**15), 2**15 - 1), (16, False)),
    ],
)
def test_a_range_says_which_bits_are_taken(kind, span, words):
    source = source_for(on_codes(ONE, *span, sample_rate=8000), kind)
    assert (source.bits, source.unsigned, source.rate) == (*words, 8000)
    assert source.settling == {"i2s": 4096, "pdm": 1024}.get(kind, 0)


@pytest.mark.parametrize(
    ("design", "kind", "options", "message"),
    [
        (on_codes(ONE), "i2c", {}, "must be one of i2s, pdm, spi-adc"),
        (on_codes(ONE), "spi-adc", {}, "does not record the rate .* --sample-rate"),
        (on_codes(ONE), "spi-adc", {"rate": 0}, "--sample-rate must be from"),
        (on_codes(ONE, sample_rate=360), "spi-adc", {"rate": 365}, "trained for 360 .* not 365"),
        (on_codes(THREE), "spi-adc", {"rate": 20_000}, "gives 0.001 to 16,666.7 rows a second"),
        (design_of(ONE), "i2s", {"rate": 1000}, "7,812.5 to 50,000 .* --decimate"),
        (design_of(ONE), "pdm", {"rate": 15_000}, "to 14,453.1 or 15,625 to"),
        (design_of(THREE), "i2s", {"rate": 8000}, "has 3 inputs, and the INMP441 gives at most 2"),
        (design_of(ONE), "i2s", {"rate": 8000, "gain": 3}, "gain must be one of 1, 2, 4"),
        (SCALED, "spi-adc", {}, "'x' is scaled by the host.* --range x=0:4095"),
        (on_codes(ONE), "i2s", {}, "codes from 0 to 4095, which the INMP441 does not give"),
        (on_codes(ONE, 0, 65535), "spi-adc", {}, "which the MCP3208 does not give"),
        (design_of(ONE).replace(front_end=Cochlea(channels=1)), "i2s", {}, "front end on the host"),
        (design_of(CORES["learner"]()), "i2s", {}, "without --online"),
        (design_of(CORES["pll_memory"]()), "i2s", {}, "only a reservoir"),
        (CLASSIFIER, "spi-adc", {}, "answers whole sequences.* --window"),
        (CLASSIFIER, "spi-adc", {"window": 33}, "can pool 32"),
        (design_of(ONE), "i2s", {"rate": 8000, "window": 9}, "--window is for"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_refusals(design, kind, options, message):
    with pytest.raises(InputError, match=message):
        source_for(design, kind, **options)


def test_a_named_pin_displaces_an_answer_or_an_led():
    source, board = I2s(rate=8000), BOARDS["icebreaker"]
    pins, leds = assign(board, source, TEN_CLASSES, None, {})
    assert (pins["sck"], pins["class0"], pins["event"]) == ("pmod_0:4", "pmod_1:1", "pmod_1:8")
    assert list(leds.values()) == ["event", "alive", "class0", "class1", "class2", "class3"]
    pins, leds = assign(board, source, TEN_CLASSES, 2, {"event": "4"})
    assert (pins["sck"], pins["class1"], "class0" in pins) == ("pmod_2:4", "pmod_0:2", False)
    assert leds == {0: "event", 1: "alive"}


@pytest.mark.parametrize(
    ("board", "pmod", "named", "message"),
    [
        ("icebreaker", 3, {}, "has PMOD 0, 1, 2"),
        ("icebreaker", 0, {"miso": "4"}, "takes ws, sd, sck, class0"),
        ("icebreaker", 0, {"sd": "35"}, "pin 35 cannot be sd: clk12 has it"),
        ("icebreaker", 0, {"fresh": "45"}, "cannot be fresh: sck has it"),
        ("icebreaker", 0, {"sd": "pmod_0:5"}, "no signal pin pmod_0:5"),
        ("icebreaker", 0, {"sd": "4\nset_io x 3"}, "is not a pin"),
        ("tang-nano-9k", None, {"sd": "25"}, "no PMOD connector.* ws=PIN,sck=PIN"),
    ],
)
def test_bad_pins(board, pmod, named, message):
    with pytest.raises(InputError, match=message):
        assign(BOARDS[board], I2s(rate=8000), TEN_CLASSES, pmod, named)


@pytest.mark.parametrize(
    ("name", "named", "constraint"),
    [
        ("icebreaker", {}, "set_io sensor_1__io 47"),
        ("ulx3s-25f", {"ws": "gpio_0:0+", "sd": "gpio_0:0-", "sck": "A10"}, 'SITE "C11"'),
        ("arty-a7", {}, "set_property LOC A11"),
    ],
)
def test_the_pins_reach_the_constraints(name, named, constraint):
    source, board = I2s(rate=8000), BOARDS[name]
    attached = Attached(source, *assign(board, source, TEN_CLASSES, None, named))
    family = board.family()
    top = Top(replace(board, attached=attached), family, family.input_mhz)
    assert constraint in "".join(map(str, family.platform.prepare(top).files.values()))
