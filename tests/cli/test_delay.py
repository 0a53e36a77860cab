"""Recordings and images, from files to Verilog."""

import subprocess
from pathlib import Path

import numpy as np
from media import record
from sklearn.datasets import load_digits

from bitpond.host.results import to_csv
from bitpond.learn import ReservoirRegressor, narma10, nmse
from bitpond.learn.baselines import LinearBaseline
from bitpond.model import Design


def test_words_from_a_folder_to_verilog(bitpond):
    for n in range(60):
        record(f"words/{['down', 'up'][n % 2]}_{n // 2:02}.wav", n % 2, n)
    options = "--kind delay --neurons 48 --segments 1 --delay-frames 1 --bands 12 --epsilon -0.001"
    result = bitpond(
        f"train words -o m.json {options} --front-end host --test *_0?.wav --json"
    ).json()
    assert (result["train_size"], result["test_size"]) == (40, 20)
    assert result["test_accuracy"] == 1 > result["baselines"]["no_reservoir"]
    assert Design.load("m.json").front_end.channels == 12

    record("new/a.wav", True, 100, 44100)
    record("new/=b.wav", False, 101, 16000)
    printed = bitpond("predict m.json new/a.wav new/=b.wav").out
    assert printed == "file,label\nnew/a.wav,up\nnew/=b.wav,down\n"
    assert bitpond("predict m.json new --json").json()["predictions"] == ["down", "up"]
    assert (
        bitpond("report m.json words --test *_0?.wav -o r.html --json").json()["test_accuracy"] == 1
    )

    assert bitpond("verilog m.json -o rtl --nodes-per-clock 16").status == 0
    checked = bitpond("verify m.json new --verilog rtl/bitpond_core.v --json").json()
    assert checked["mismatches"] == 0 < checked["samples"]
    bench = "iverilog -o bench bitpond_core.v bitpond_core_tb.v && vvp bench"
    assert b"PASS" in subprocess.check_output(bench, shell=True, cwd="rtl")
    assert "takes none of the files" in bitpond("train words -o m.json --test *.mp3").error()


def test_images_from_a_table(bitpond):
    digits = load_digits()
    names = [f"p{n}" for n in range(64)]
    Path("d.csv").write_text(
        to_csv([*names, "digit"], np.column_stack([digits.data, digits.target]))
    )
    assert "with --target" in bitpond("train d.csv -o m.json --image 8x8").error()
    command = "train d.csv -o m.json --kind delay --neurons 100 --target digit --json --image"
    assert "72 pixels" in bitpond(command, "8x9").error()
    result = bitpond(command, "8x8").json()
    assert 1 - result["test_accuracy"] < (1 - result["baselines"]["no_reservoir"]) / 2
    assert (
        np.mean(bitpond("predict m.json d.csv --json").json()["predictions"] == digits.target)
        > 0.95
    )


def test_a_loop_forecasts_narma10_better_than_a_linear_filter():
    u, y = narma10(3000)
    loop = ReservoirRegressor("delay").fit(u[:2400], y[:2400]).predict(u)
    linear = LinearBaseline().fit([u[:2400, None]], [y[:2400, None]], 200).predict(u[:, None])
    assert nmse(loop[2400:], y[2400:]) < 0.7 * nmse(linear[2400:], y[2400:])


def test_settings_of_another_kind_are_refused(project):
    assert (
        "beta does not apply to the fixed"
        in project("train series.csv -o m --kind fixed --beta 1").error()
    )
    assert (
        "leak does not apply to the delay"
        in project("train series.csv -o m --kind delay --leak 0.5").error()
    )
