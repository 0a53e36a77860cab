"""The manual's recipes, from a file to a simulated board that must say what `predict` says."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from sensors import run

from bitpond.boards.catalog import BOARDS
from bitpond.boards.estimate import choices
from bitpond.boards.sensors.feeding import source_for
from bitpond.boards.top import timings
from bitpond.flow.build.sensing import keeping_up
from bitpond.flow.listen import results
from bitpond.model import Design

pytestmark = pytest.mark.slow


def told(kind, signal):
    """With the lanes and the clock that a build would take."""
    design, board = Design.load("model.json"), BOARDS["icebreaker"]
    source = source_for(design, kind).replace(settling=0)
    engines, clocks = choices(design.engine_for(), None), timings(board, board.family())
    engine, clocks = keeping_up(source, engines, board, clocks)
    lines = run(design, source, signal, clocks[0], engine=engine).lines
    every = design.core.ports.rows_per_output
    lines = [line for line in lines if (line.number + 1) * every < len(signal)]
    return [(line.number + 1) * every - 1 for line in lines], results(design, 1, lines)


def test_gestures_from_a_stream(bitpond):
    rng, rows = np.random.default_rng(0), np.arange(6000)
    kinds = rng.integers(0, 3, 60).repeat(100)
    waves = np.sin(np.outer(rows, [0.9, 0.3, 0.3]) + np.array([0, 0, 1.6]))
    moved = waves * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 1]])[kinds]
    codes = (2048 + 600 * moved + rng.normal(0, 40, moved.shape)).astype(int)
    names = np.array(["rest", "shake", "circle"])[kinds]
    cells = zip(rows / 10_000, *codes.T, names, strict=True)
    lines = ["time,x,y,z,label", *(",".join(map(str, row)) for row in cells)]
    Path("moves.csv").write_text("\n".join(lines))
    ranges = "--range x=0:4095 --range y=0:4095 --range z=0:4095"
    trained = bitpond(f"train moves.csv {ranges} --every 4 --neurons 40 -o model.json --json")
    assert trained.json()["test_accuracy"] > 0.7
    predicted = np.ravel(bitpond("predict model.json moves.csv --json").json()["predictions"])
    at, table = told("spi-adc", codes[:700])
    assert len(at) == 174
    assert table["label"] == predicted[at].tolist()
    assert len(set(table["label"])) > 1


def test_an_alarm_from_a_microphone(bitpond):
    rng = np.random.default_rng(0)
    hum = (3000 * np.sin(np.arange(9000) / 2) + rng.normal(0, 200, 9000)).astype(np.int16)
    knock = hum[:400].copy()
    knock[300] = 20_000
    soundfile.write("hum.wav", hum, 8000)
    soundfile.write("knock.wav", knock, 8000)
    assert not bitpond("train hum.wav --task detect --neurons 40 -o model.json").status
    scores, alarms = np.transpose(
        bitpond("predict model.json knock.wav --json").json()["predictions"]
    )
    at, table = told("i2s", knock.astype(int) << 8)
    assert table["score"] == scores[at].tolist()
    assert table["alarm"] == alarms[at].tolist()
    assert sum(table["alarm"]) == 1
