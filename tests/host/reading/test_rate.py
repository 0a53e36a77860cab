"""The rate of rows, from a table's time or a recording's header."""

import warnings

import numpy as np
import pytest
import soundfile

from bitpond.host.data import read_dataset
from bitpond.model import Design

ROWS = np.arange(2000)
LEVELS = np.random.default_rng(0).normal(size=len(ROWS))


@pytest.mark.parametrize(
    ("name", "times", "rate"),
    [
        ("time", ROWS / 360, 360),
        ("t", np.round(ROWS / 800, 3), 800),
        ("Time (ms)", ROWS / 8, 8000),
        ("time_us", ROWS * 50 + 1000 * (ROWS > 700), 20_000),
        ("millis", ROWS * 10, 100),
        ("timestamp", 1_700_000_000_000 + ROWS * 20, 50),
        ("date", np.datetime64("2024-01-01T00:00:00") + ROWS * 10, 0.1),
        ("time", ROWS, 0),
        ("sample", ROWS, 0),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else None,
)
def test_a_time_column(name, times, rate, tmp_path):
    lines = [f"{name},level", *(f"{t},{x}" for t, x in zip(times, LEVELS, strict=True))]
    (tmp_path / "data.csv").write_text("\n".join(lines))
    with warnings.catch_warnings(action="ignore"):  # of gaps
        assert read_dataset(tmp_path / "data.csv").sample_rate == pytest.approx(rate, rel=1e-3)


def test_training_records_the_rate(bitpond):
    soundfile.write("hum.wav", LEVELS[:300] / 9, 22_050)
    for more, rate in [("", 22_050), ("--sample-rate 100", 100)]:
        done = bitpond(f"train hum.wav -o model.json --wiring random --neurons 8 {more}")
        assert "22,050 a second" in done.out
        assert Design.load("model.json").sample_rate == rate
