"""The PDM filter as a filter, the sensors' timing, and the UART's lines."""

import numpy as np
import pytest
from designs import CORES
from hypothesis import given
from hypothesis import strategies as st
from sensors import modulated

from bitpond.model.core.lines import LineFormat, Status
from bitpond.model.stages.sources.kernel import samples_of
from bitpond.model.stages.sources.spec import I2s, Pdm, SpiAdc


@pytest.mark.parametrize(
    ("hertz", "low", "high"),
    [(100, -0.5, 0.5), (1000, -0.5, 0.5), (2000, -0.5, 0.5), (3000, -3.5, -2.5), (7000, -99, -60)],
)
def test_the_pdm_filter_passes_speech_and_takes_out_the_offset(hertz, low, high):
    source = Pdm(rate=8000)
    angles = 2 * np.pi * hertz / 8000 * np.arange(1000 * source.factor) / source.factor
    samples = samples_of(source, modulated(0.5 * np.sin(angles) + 0.05))[-240:] / 2**23
    assert low < 20 * np.log10(samples.std() * np.sqrt(2) / 0.5) < high
    assert abs(samples.mean()) < 1e-4


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 22_050, 32_000, 44_100, 48_000])
def test_every_sensor_gives_the_usual_rates_from_48_mhz(rate):
    assert all(kind(rate=rate).suits(48e6) for kind in (I2s, Pdm, SpiAdc))


def test_a_clock_that_would_break_a_limit_does_not_suit():
    assert not I2s(rate=50_000).suits(45e6)  # periods of 311 ns
    assert not Pdm(rate=48_000).suits(27e6)  # high for 4 clocks in 9
    assert not SpiAdc(rate=50_000).suits(39.75e6)  # periods of 981 ns


@given(
    st.integers(0, 2**32 - 1), st.lists(st.integers(-(2**15), 2**15 - 1), min_size=2, max_size=2)
)
def test_a_line_is_read_whole_or_not_at_all(number, words):
    form = LineFormat.of(CORES["fixed"]())
    text = f"{form.tag} {number:08x} {words[0] % 2**16:04x} {words[1] % 2**16:04x} 6\r\n".encode()
    assert len(text) == form.length
    assert form.parse(text) == (form.tag, number, words, Status.SATURATED | Status.OVERRUN)
    assert not any(form.parse(text[:at] + text[at + 1 :]) for at in range(len(text) - 2))
