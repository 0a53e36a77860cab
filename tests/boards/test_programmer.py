"""openFPGALoader, stood in for by a script that prints what the real one does."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from bitpond.boards.catalog import BOARDS
from bitpond.boards.programmer import program
from bitpond.model import InputError, ToolError


@pytest.fixture
def write(tmp_path):
    return lambda name, **options: program(BOARDS[name], tmp_path / "top.bit", **options)


def port(board, device, location=None, serial_number=None, **more):
    vid, pid = BOARDS[board].usb_id
    return SimpleNamespace(
        device=device, vid=vid, pid=pid, location=location, serial_number=serial_number, **more
    )


def run_on(monkeypatch, platform):
    monkeypatch.setattr("bitpond.boards.programmer.sys", SimpleNamespace(platform=platform))


@pytest.mark.parametrize(
    ("name", "printed", "advice"),
    [
        ("hx8k", "Wait for CDONE FAIL", "jumpers"),
        ("icebreaker", "Wait for CDONE\nFail", "plug it in again"),
        ("tang-nano-9k", "CRC check : FAIL", "plug it in again"),
        ("tang-nano-9k", "Either GOWIN_VLD or POR should be set, aborting", "plug it in again"),
    ],
)
def test_a_failure_that_exits_with_0_gets_its_boards_advice(
    programmer, write, name, printed, advice
):
    programmer(f'echo "Parse file DONE"; echo "{printed}" >&2; echo Done')
    with pytest.raises(ToolError, match=f"did not start.*{printed[-4:]}.*{advice}"):
        write(name)


@pytest.mark.parametrize(("platform", "advice"), [("linux", "udev rules"), ("win32", "Zadig")])
def test_a_device_that_cannot_be_opened(programmer, write, monkeypatch, platform, advice):
    programmer('echo "unable to open ftdi device: -4 (usb_open() failed)"; exit 1')
    run_on(monkeypatch, platform)
    with pytest.raises(ToolError, match=f"usb_open.*{advice}"):
        write("icebreaker")


def test_a_missing_programmer_names_its_package(write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolError, match="`openfpgaloader` package"):
        write("icebreaker")


def test_of_two_boards_on_linux_the_ports_own_is_written(programmer, write, tmp_path):
    ports = []
    for n in range(4):
        (usb := tmp_path / f"3-{n // 2}").mkdir(exist_ok=True)
        (usb / "busnum").write_text("3\n")
        (usb / "devnum").write_text(f"{7 + n // 2}\n")
        device = str(tmp_path / f"ttyUSB{n}")
        ports += [port("icebreaker", device, f"{usb.name}:1.{n % 2}", usb_device_path=usb)]
    arguments = programmer(ports=ports)
    for wrong in (None, str(tmp_path / "ttyS0")):
        with pytest.raises(InputError, match=r"pick one of \S+ttyUSB1, \S+ttyUSB3 with --port"):
            write("icebreaker", port=wrong)
    assert not arguments.exists()
    (tmp_path / "by-id").symlink_to(ports[3].device)
    write("icebreaker", port=str(tmp_path / "by-id"))
    assert arguments.read_text().split()[2:4] == ["--busdev-num", "3:8"]
    programmer(ports=ports[:2])
    assert write("icebreaker") == "flash"


@pytest.mark.parametrize(
    ("platform", "places"),
    [("darwin", [("1-1", "K001"), ("1-2", "K002")]), ("win32", [(None, "K001A"), (None, "K002A")])],
)
def test_elsewhere_it_takes_a_serial_number_or_refuses(
    programmer, write, monkeypatch, platform, places
):
    run_on(monkeypatch, platform)
    names = ("ulx3s-12f", "icebreaker")
    arguments = programmer(
        ports=[port(name, f"{name}{n}", *place) for name in names for n, place in enumerate(places)]
    )
    write("ulx3s-12f", port="ulx3s-12f1")
    assert arguments.read_text().split()[2:4] == ["--ftdi-serial", "K002"]
    with pytest.raises(InputError, match="unplug the others"):
        write("icebreaker", port="icebreaker1")


@pytest.mark.parametrize(("machine", "allowed"), [("x86_64", False), ("arm64", True)])
def test_intel_macs_get_the_last_llvmlite_that_has_wheels_for_them(machine, allowed):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    bounds = [
        needed.specifier
        for needed in map(Requirement, project["dependencies"])
        if needed.name == "llvmlite" and (not needed.marker or needed.marker.evaluate(mac))
    ]
    assert all("0.45.1" in bound for bound in bounds)
    assert all("0.46.0" in bound for bound in bounds) == allowed
