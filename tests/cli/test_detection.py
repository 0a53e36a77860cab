import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import lfilter

from bitpond.model import Design

SMALL = "--task detect --neurons 40"


def codes(rows, seed):
    noise = np.random.default_rng(seed).normal(size=rows)
    return np.rint(2048 + 40 * lfilter([1], [1, -1.6, 0.95], noise)).astype(int)


@pytest.fixture
def files(bitpond):
    stuck = np.r_[codes(2000, 1), np.full(1000, 2200)]
    for name, x in [("normal", codes(8000, 0)), ("stuck", stuck)]:
        pd.DataFrame({"time": np.arange(len(x)) / 500, "Accel": x}).to_csv(
            f"{name}.csv", index=False
        )


def test_from_normal_codes_to_alarms_a_report_and_verified_hardware(bitpond, files):
    trained = bitpond(
        f"train normal.csv {SMALL} --range accel=0:4095 --hold-off 99 -o d.json --json"
    )
    result = json.loads(trained.out)
    assert (result["test_alarm_rate"], result["false_alarm_rate"], result["test_size"]) == (
        0,
        1e-5,
        1600,
    )
    assert Design.load("d.json").core.conditioning[0].ranges == ((0, 4095),)

    assert bitpond("predict d.json stuck.csv -o out.csv").status == 0
    table = pd.read_csv("out.csv")
    assert list(table) == ["score", "alarm", "time"]
    assert table.alarm.dtype == int
    alarms = np.flatnonzero(table.alarm)
    assert 2000 <= alarms[0] < 2400
    assert np.diff(alarms).min() == 100

    reported = json.loads(bitpond("report d.json stuck.csv -o r.html --json").out)
    assert reported["test_alarms"] == len(alarms)
    assert "Signal, score, threshold and alarms" in Path("r.html").read_text()
    assert bitpond("verify d.json stuck.csv --samples 2500").status == 0


def test_a_folder_of_recordings_is_taken_as_codes(bitpond):
    Path("runs").mkdir()
    for n in range(2):
        soundfile.write(f"runs/{n}.wav", (codes(4000, n) - 2048).astype(np.int16), 8000)
    assert bitpond(f"train runs {SMALL} --decimate 2 -o d.json").status == 0
    design = Design.load("d.json")
    assert (design.inputs[0].step, design.sample_rate) == (2**-15, 8000)
    assert design.core.conditioning[0].ranges == ((-32768, 32767),)
    assert json.loads(bitpond("predict d.json runs --json").out)["rows"] == 8000


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--range Accel=0-4095", "COL=LOW:HIGH"),
        ("--range speed=0:4095", "the inputs are Accel"),
        ("--range 0:1023", "outside its declared range"),
        ("--range 0:4095 --range Accel=0:4095", "once"),
        ("--decimate 2", "does not apply to a forecaster"),
        ("--hold-off 5", "does not apply to a forecaster"),
        ("--task detect --target Accel", "--inputs"),
        ("--task detect --kind stochastic", "fixed"),
        ("--task detect --horizon 3", "horizon"),
    ],
)
def test_options_that_cannot_work_are_refused(bitpond, files, options, complaint):
    result = bitpond(f"train normal.csv {options} -o d.json")
    assert result.status
    assert complaint in result.err
    assert not Path("d.json").exists()
