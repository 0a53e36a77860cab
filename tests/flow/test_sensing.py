"""Builds with no host: their plan, flashing them, and listening to them."""

import json
import os
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from designs import CORES, design_of, random_classifier, random_forecaster, random_spotter
from sensors import on_codes

from bitpond.boards.build import Placement
from bitpond.boards.catalog import BOARDS
from bitpond.boards.estimate import choices
from bitpond.boards.top import timings
from bitpond.flow.build import Sensor, build, building, fitting
from bitpond.flow.build.sensing import keeping_up
from bitpond.flow.flash import flash
from bitpond.host.link.listener import lines_from
from bitpond.model import Fixed, InputError, LinkError, Microphone, Stochastic, engine_of
from bitpond.model.core.lines import LineFormat
from bitpond.model.stages.sources.spec import I2s

pytestmark = pytest.mark.xdist_group("sensing")
CLASSIFIER = random_classifier(1, channels=2, arithmetic=Fixed(), active=2)
DESIGN = on_codes(CLASSIFIER, sample_rate=1000, settings={"sequence_rows": 50})
TAG = LineFormat.of(DESIGN.core).tag


def plan(rate, active=40):
    board, design = (
        BOARDS["icebreaker"],
        design_of(random_forecaster(1, arithmetic=Stochastic(), channels=1, active=active)),
    )
    engines = choices(design.engine_for(), None)
    return keeping_up(I2s(rate=rate), engines, board, timings(board, board.family()))


def test_it_takes_no_more_lanes_and_clock_than_keep_up_with_ease():
    (few, slow), (more, _) = plan(8000), plan(48_000)
    assert few.lanes < more.lanes
    assert 0.25 < few.rough_clocks() * 8000 / (slow[0].mhz * 1e6) <= 0.5
    assert few.rough_clocks() * 8000 < slow[-1].mhz * 1e6


def test_a_core_that_cannot_keep_up_is_refused():
    with pytest.raises(InputError, match=r"cannot keep up with 48,000 .* --decimate"):
        plan(48_000, active=900)


def test_a_word_is_named_before_the_queue_fills():
    slow = random_classifier(0, channels=24, active=200, arithmetic=Stochastic())
    core = random_spotter(0, slow, window=128).replace(conditioning=[Microphone().filter_bank()])
    board, engines = BOARDS["icebreaker"], choices(engine_of(core), None)
    engine, clocks = keeping_up(I2s(rate=8000), engines, board, timings(board, board.family()))
    assert 100 < engine.bare.real_time_clocks() * 8000 / (clocks[0].mhz * 1e6) < 256


def test_a_uart_too_slow_for_every_word_is_refused(tmp_path):
    design = design_of(CORES["spotter"]()).replace(sample_rate=8000)
    with pytest.raises(InputError, match="words would be left out"):
        build(design, "icebreaker", tmp_path, baud=115_200, sensor=Sensor("i2s"))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """With the chip's tools stood in for."""

    def pack(board, folder):
        (folder / "nextpnr.log").touch()
        (folder / "top.bit").write_bytes(b"bits")
        return folder / "top.bit"

    used = dict.fromkeys(["logic_cells", "block_rams", "dsps"], 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "place", lambda *_: Placement(used, used, 99))
        patch.setattr(building, "pack", pack)
        build(DESIGN, "hx8k", folder := tmp_path_factory.mktemp("built"), sensor=ON_J2)
    return folder


ON_J2 = Sensor("spi-adc", pins={"cs": "j_2:4", "mosi": "j_2:5", "miso": "j_2:6", "sck": "j_2:9"})


@contextmanager
def sending(text):
    """A port on which some text comes again and again."""
    (board, host), done = os.openpty(), threading.Event()
    os.set_blocking(board, False)

    def send():
        while not done.wait(0.02):
            with suppress(BlockingIOError):
                os.write(board, text.encode())

    (thread := threading.Thread(target=send)).start()
    try:
        yield os.ttyname(host)
    finally:
        done.set()
        thread.join()
        os.close(board)
        os.close(host)


def test_flashing_writes_the_flash_and_hears_the_design(built, programmer):
    arguments = programmer()
    with sending(f"{TAG} 00000007 01 2\r\n") as port:
        assert flash(built, port=port).port == port
    assert "-f" in arguments.read_text().split()
    with sending(f"{TAG} 00000007 01 8\r\n") as port:
        with pytest.raises(LinkError, match="runs, but the sensor sends nothing"):
            flash(built, port=port)


def test_listening(built, bitpond):
    with sending(f"0 0\r\n{TAG} 00000007 01 0\r\n{TAG} 00000008 02 4\r\n") as port:
        done = bitpond("listen --count 2", built, port)
        assert bitpond("listen --count 1 --json", built, port).json()["label"] == ["b"]
    assert done.out == "time,label\n0.4,b\n0.45,c\n"
    assert done.err.startswith("warning: samples have been lost")


def test_numbers_go_on_past_the_wrap_and_begin_again_after_a_restart():
    class Wire:
        chunks = iter([f"{TAG} fffffffe 00 0\r\n{TAG} 000", "00001 00 0\r\n0000 00000002 00 0\r\n"])

        def read(self):
            return next(self.chunks, f"{TAG} 00000000 00 0\r\n").encode()

    with closing(lines_from(Wire(), LineFormat.of(DESIGN.core))) as lines:
        assert [next(lines)[-1].number for _ in range(3)] == [2**32 - 2, 2**32 + 1, 0]
    with pytest.raises(LinkError, match="no line from this design"):
        next(lines_from(Wire(), LineFormat.of(CLASSIFIER), 0.01))


def test_bad_options(bitpond):
    DESIGN.save("model.json")
    for options, message in [
        ("--pmod 1", "--pmod needs --source"),
        ("--source spi-adc --pins sck", "--pins takes NAME=PIN"),
        ("--source spi-adc --sample-rate 2000", "trained for 1,000 samples a second"),
    ]:
        assert message in bitpond(f"build model.json --board icebreaker -o bits {options}").error()
    assert not Path("bits").exists()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["i2s", "pdm", "spi-adc"])
def test_an_icebreaker_build(kind, bitpond):
    sound = design_of(random_forecaster(1, channels=1, active=60)).replace(sample_rate=16_000)
    (DESIGN if kind == "spi-adc" else sound).save("model.json")
    done = bitpond(f"build model.json --board icebreaker --source {kind} -o bits")
    assert "samples/s\n  pins " in done.out, done.err
    manifest = json.loads(Path("bits/manifest.json").read_text())
    assert manifest["fmax_mhz"] >= 48, "the sensor's logic must not hold back a faster core"
    assert manifest["samples_per_second"] > 2 * manifest["sensing"]["source"]["rate"]
    assert np.fromfile("bits/bitpond.bin", np.uint8).size > 100_000
