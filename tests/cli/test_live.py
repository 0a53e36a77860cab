"""The command as a process of its own: pipes, and Ctrl-C."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "bitpond.cli"]
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


def test_each_line_of_standard_input_is_answered_before_the_next_is_sent(project):
    lines = Path("series.csv").read_text().splitlines(True)[:20]
    expected = project("predict model.json series.csv").out.splitlines(True)[:20]
    with subprocess.Popen([*COMMAND, "predict", "model.json", "-"], text=True, **PIPES) as live:
        for line, answer in zip(lines, expected, strict=True):
            print(line, end="", file=live.stdin, flush=True)
            assert live.stdout.readline() == answer
        _, errors = live.communicate("oops\n")
    assert live.returncode == 1
    assert "line 21: 'oops'" in errors


@pytest.mark.parametrize(
    "text", ["0.9\n1.1", "\ufeffLevel\r\n0.9\r\n\r\n1.1\r\n", "k;level\n# ok\n0;0,9\n1;1,1\n"]
)
def test_standard_input_is_read_as_a_file_would_be(project, monkeypatch, text):
    Path("clean.csv").write_text("level\n0.9\n1.1\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert project("predict model.json -").out == project("predict model.json clean.csv").out


@pytest.mark.parametrize(
    ("line", "stage"),
    [
        ("train series.csv -o out/m.json --neurons 3000", "Training"),
        ("build model.json --board icebreaker -o out", "Synthesising"),
    ],
)
def test_ctrl_c_leaves_no_file_and_no_process(project, tmp_path, line, stage):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"env": os.environ | {"TMPDIR": str(scratch)}, "start_new_session": True, **PIPES}
    with subprocess.Popen([*COMMAND, *line.split()], text=True, **options) as running:
        while stage not in running.stderr.readline():
            assert running.poll() is None
        time.sleep(2)
        os.killpg(running.pid, signal.SIGINT)
        assert "Traceback" not in running.communicate(timeout=20)[1]
    assert running.returncode == 130
    assert not Path("out").exists()
    assert not list(scratch.iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(running.pid, 0)
