"""One real build for the iCEBreaker, with Windows's line ends, and what can be done with it."""

import json
from contextlib import closing

import pytest
from designs import design_of, random_forecaster
from platforms import windows_text_files

from bitpond.boards.catalog import BOARDS
from bitpond.boards.estimate import estimate
from bitpond.flow.build import build, building
from bitpond.flow.emulate import emulate
from bitpond.flow.flash import flash
from bitpond.model import Fixed, InputError, LinkError, ToolError

pytestmark = pytest.mark.xdist_group("build")
DESIGN = design_of(random_forecaster(1, outputs=1, channels=1))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    with windows_text_files():
        return folder, build(DESIGN, "icebreaker", folder)


def test_the_bitstream_and_its_manifest(built):
    folder, manifest = built
    assert b"\x7e\xaa\x99\x7e" in (folder / manifest.bitstream).read_bytes()[:64]
    assert manifest.fmax_mhz >= manifest.clock_mhz >= 42
    assert manifest.samples_per_second == round(
        manifest.clock_mhz * 1e6 / manifest.cycles_per_sample
    )
    assert 1000 < manifest.logic_cells < manifest.available["logic_cells"] == 5280
    assert manifest.dsps == 4
    assert (
        json.loads((folder / "manifest.json").read_text())["design_id"] == DESIGN.core.design_id()
    )


def test_the_estimate_is_within_15_percent(built):
    guess = estimate(DESIGN.core, BOARDS["icebreaker"])
    for name in ("lanes", "logic_cells", "block_rams", "dsps", "samples_per_second"):
        assert getattr(guess, name) == pytest.approx(getattr(built[1], name), rel=0.15)


def test_an_unchanged_build_is_not_repeated(built, monkeypatch):
    monkeypatch.setattr(building, "fit", None)
    assert build(DESIGN, "icebreaker", built[0]) == built[1]


def test_a_design_that_does_not_fit_fails_with_advice_and_keeps_the_old_build(built):
    folder, _ = built
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(
        ToolError, match=r"needs about 10 DSP blocks .* has 8: train with a smaller fan-in"
    ):
        build(design_of(random_forecaster(1, arithmetic=Fixed(), fan_in=6)), "icebreaker", folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.slow
def test_an_impossible_clock_fails_with_advice(tmp_path):
    with pytest.raises(ToolError, match=r"misses its 150 MHz clock.*lower --clock"):
        build(DESIGN, "hx8k", tmp_path, clock_mhz=150)
    assert not list(tmp_path.iterdir())


def test_flashing_waits_for_a_late_port_and_runs_the_self_test(built, programmer, tmp_path):
    folder, _ = built
    with closing(emulate(DESIGN)) as emulator:
        late = tmp_path / "port"
        arguments = programmer(f'(sleep 1; ln -s {emulator.port} "{late}") >/dev/null 2>&1 &')
        done = flash(folder, port=str(late))
    assert (done.memory, done.samples) == ("flash", 100)
    assert arguments.read_text().splitlines() == [
        "-b",
        "ice40_generic",
        "-f",
        str(folder / "bitpond.bin"),
    ]


def test_a_flash_that_left_an_older_design_is_noticed(built, programmer):
    programmer()
    with closing(emulate(design_of(random_forecaster(2)))) as emulator:
        with pytest.raises(LinkError, match="holds another design"):
            flash(built[0], port=emulator.port, patience=0)


def test_a_changed_bitstream_is_not_flashed(built, tmp_path):
    for path in built[0].iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes()[: -(path.suffix == ".bin") or None])
    with pytest.raises(InputError, match="changed since"):
        flash(tmp_path)
