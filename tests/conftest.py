import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["SCIPY_ARRAY_API"] = "1"  # or scikit-learn skips one of its checks
os.environ["COCOTB_REWRITE_ASSERTION_FILES"] = "*_bench.py"  # and not all that they import
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def error(self):
        """The one line that a failed command ends with."""
        assert self.status != 0
        (line,) = (line for line in self.err.splitlines() if line.startswith("error: "))
        assert self.err.endswith(line + "\n")
        return line


@pytest.fixture
def bitpond(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    from bitpond.cli.app import run

    monkeypatch.chdir(tmp_path)
    return lambda line, *more: Outcome(run([*line.split(), *map(str, more)]), *capsys.readouterr())


@pytest.fixture
def programmer(tmp_path, monkeypatch):
    """Puts a script on the PATH as openFPGALoader, and returns the file of its arguments."""

    def install(ending="exit 0", ports=()):
        script = tmp_path / "openFPGALoader"
        script.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{tmp_path}/arguments"\n{ending}\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
        return tmp_path / "arguments"

    return install
