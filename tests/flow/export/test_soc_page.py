"""docs/soc.md, beyond the `sh` commands that the docs' tests run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from designs import CORES, design_of
from soc import QUICK, Chip, Firmware, bus_verilog

from bitpond.flow.export.c import c_files
from bitpond.host.results import to_csv
from bitpond.learn import mackey_glass
from bitpond.model import Design, engine_of
from bitpond.model.base.files import write_files

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/soc.md").read_text()
pytestmark = pytest.mark.xdist_group("bus")


@pytest.mark.filterwarnings("ignore::bitpond.model.ClippingWarning")
def test_its_c_gives_what_predict_does(tmp_path):
    design = design_of(core := CORES["conditioned"]())
    write_files(tmp_path, c_files(design, engine_of(core), "bitpond_core"))
    (tmp_path / "main.c").write_text(re.search(r"```c\n(.*?)```", PAGE, re.DOTALL)[1])
    c = Firmware(tmp_path, Chip(bus_verilog(*QUICK[0]), engine_of(core)))
    signals, outputs, got = np.random.default_rng(0).normal(0, 0.01, (24, 3)), np.zeros(2), []
    assert c.library.start(None) == c.OK
    for row in signals:
        if c.library.forecast(row.ctypes, outputs.ctypes) != c.EMPTY:
            got.append(outputs.tolist())
    assert got == design.predict(signals)[3::4].tolist()


@pytest.mark.slow
def test_every_command_runs_and_the_litex_soc_answers_as_the_model(bitpond, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(Path.cwd() / "home"))
    Path("data.csv").write_text(to_csv(["level"], mackey_glass(400)))
    Path("examples").symlink_to(ROOT / "examples")
    printed = {}
    for line in re.findall(r"(?m)^(?:\$ |(?=bitpond ))(.*)", PAGE):
        program, *arguments = shlex.split(line)
        if program == "bitpond":
            assert bitpond("", *arguments).status == 0, line
        else:
            command = [Path(sys.executable).with_name(program), *arguments]
            printed[program] = subprocess.check_output(command, text=True)
    assert "PASS: " in printed["fusesoc"]
    answers = [int(word) for word in re.findall(r"answer (.*)", printed["python"])]
    first, second = (Design.load(name).core for name in ("model.json", "winter.json"))
    assert answers == first.model().run(500 * np.arange(16)[:, None]).outputs.ravel().tolist()
    assert engine_of(first).shape_id() == engine_of(second).shape_id()
