"""Words, from a folder of recordings to their times in a stream, and to Verilog."""

import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile
from media import glide, record, record_stream

from bitpond.flow.train import train
from bitpond.host.data import read_dataset
from bitpond.model import Cochlea, Design, Microphone

SAID = [True, False, False, True, False, True]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spoken") / "words"
    for n in range(20):
        record(folder / f"{['down', 'up'][n % 2]}_{n // 2}.wav", n % 2, n)
    return folder, train(read_dataset(folder, front_end=Microphone()), n_neurons=40)


@pytest.fixture
def words(trained, bitpond):
    trained[1].design.save("m.json")
    return bitpond


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_long_recording_gives_its_words_and_their_times(words, rate):
    record_stream("room.wav", SAID, rate)
    rows = list(csv.DictReader(words("predict m.json room.wav").out.splitlines()))
    assert [row["label"] for row in rows] == ["up" if rising else "down" for rising in SAID]
    for n, row in enumerate(rows, 1):
        end = n + len(glide(0, 1000 + n)) / 8000
        assert float(row["start"]) == pytest.approx(n, abs=0.05)
        assert float(row["end"]) == pytest.approx(end + 0.05, abs=0.08)
        assert end < float(row["time"]) < end + 0.4


def test_a_clip_gives_one_label_whatever_surrounds_its_word(words):
    rng, word = np.random.default_rng(0), glide(True, 77)
    clips = {
        "padded": np.pad(word, 2400) + 0.01 * rng.normal(size=len(word) + 4800),
        "faint": np.pad(word, 8000) / 300,
        "offset": word / 20 + 0.4,
        "opposed": np.column_stack([word, -word, 0 * word]),
        "noise": 0.1 * rng.normal(size=8000),
        "silence": np.zeros(4000),
        "sample": np.array([0.5]),
    }
    Path("clips").mkdir()
    for name, sound in clips.items():
        soundfile.write(f"clips/{name}.wav", sound, 8000)
    soundfile.write("clips/loud.wav", word * 1e4, 8000, "FLOAT")
    header, *lines = words("predict m.json clips").out.splitlines()
    found = {Path(file).stem: label for file, label in csv.reader(lines)}
    assert header == "file,label"
    assert found == dict.fromkeys([*clips, "loud"], "up") | dict.fromkeys([*clips][4:], "none")


def test_noise_and_tones_are_no_words(words):
    times = np.arange(20 * 8000) / 8000
    beeps = np.sin(2 * np.pi * (300 + 170 * (times // 1)) * times) * (times % 1 < 0.3)
    soundfile.write(
        "b.wav", 0.2 * beeps + 0.01 * np.random.default_rng(0).normal(size=len(times)), 8000
    )
    assert words("predict m.json b.wav").out == "file,label,time,start,end\n"
    assert words("predict m.json b.wav --json").json()["predictions"] == []


@pytest.mark.slow
def test_the_verilog_reports_the_same_words(words):
    record_stream("room.wav", SAID[:2])
    printed = words("predict m.json room.wav --on rtl --lanes 16").out
    assert printed == words("predict m.json room.wav").out
    assert len(printed.splitlines()) == 3


def test_a_report_scores_the_words_that_training_kept_back(words, trained):
    result = words(f"report m.json {trained[0]} -o r.html --json").json()
    assert result["test_accuracy"] == trained[1].score == 1
    assert not result["seen_in_training"]


def test_recordings_that_are_not_words_are_classified_whole(bitpond):
    Path("hums").mkdir()
    for n in range(10):
        hum = np.sin(np.arange(48_000) * (0.1 + 0.2 * (n % 2) + n / 1000)) / 2
        noise = np.random.default_rng(n).normal(size=len(hum)) / 50
        soundfile.write(f"hums/{'ab'[n % 2]}_{n}.wav", hum + noise, 8000)
    result = bitpond("train hums -o m.json --kind delay --neurons 10")
    assert "not single words" in result.err
    assert Design.load("m.json").front_end == Cochlea()


def test_mistakes_are_named(words, trained):
    command = f"train {trained[0]} -o n.json"
    assert "chip, host" in words(f"{command} --front-end board").error()
    assert (
        "on the chip, the number of bands"
        in words(f"{command} --bands 500 --front-end chip").error()
    )
    assert "need 15200 to" in words(f"{command} --top-hz 7600").error()
    assert "does not apply to words" in words(f"{command} --reject 0.1").error()
    assert "takes recordings" in words("predict m.json -").error()
    soundfile.write("slow.wav", np.zeros(100), 4000)
    assert "slow.wav" in words("predict m.json slow.wav").error()
