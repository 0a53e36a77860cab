"""Running external programs, with their failures as one-line errors."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path

import platformdirs

from bitpond.model import ToolError


def run(
    name: str, command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None
) -> str:
    """Run a program in a folder and return what it printed."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise ToolFailure(name, done.returncode, done.stdout)
    return done.stdout


def yowasp(tool: str, arguments: Sequence[str], folder: Path) -> str:
    """Run a YoWASP tool. Paths must be relative: it cannot see the system's temporary folder."""
    return packaged(f"yowasp-{tool}", arguments, folder)


def packaged(tool: str, arguments: Sequence[str], folder: Path) -> str:
    """Run a program from this Python's own packages, whatever is on the PATH."""
    scripts = entry_points(group="console_scripts", name=tool)
    if not scripts:
        raise ToolError(f"{tool} is not installed: install bitpond again with pip")
    (script, *_) = scripts
    launch = f"from {script.module} import {script.attr} as main; main()"
    name, command = tool.removeprefix("yowasp-"), [sys.executable, "-P", "-c", launch, *arguments]
    with tempfile.TemporaryDirectory() as scratch:  # which an interrupted tool would leave behind
        return run(name, command, folder, os.environ | {"TMPDIR": scratch})


def is_prepared(tool: str) -> bool:
    """Whether YoWASP has compiled some version of a tool for this machine before."""
    cache = os.environ.get("YOWASP_CACHE_DIR") or platformdirs.user_cache_dir("YoWASP", False)
    return any(Path(cache).glob(f"*/{tool}.wasm/*"))


def yosys(script: str, folder: Path) -> str:
    """Run Yosys commands in a folder."""
    return yowasp("yosys", ["-q", "-p", script], folder)


def yosys_output(script: str, sources: Mapping[str, bytes], result: str) -> bytes:
    """Run Yosys commands on some files, and return the one that they write.

    Files are bytes, because text gets CRLF on Windows, which Yosys refuses in RTLIL.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**sources, "script.ys": script.encode()}.items():
            Path(folder, name).write_bytes(content)
        yosys("script script.ys", Path(folder))
        return Path(folder, result).read_bytes()


class ToolFailure(ToolError):
    """A program ran and failed. The message is its first complaint; `output` is all it printed."""

    def __init__(self, name: str, status: int, output: str) -> None:
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        complaints = [line for line in lines if re.search(r"\berror\b", line, re.IGNORECASE)]
        reason = (complaints or lines[::-1] or [f"exit status {status}"])[0]
        super().__init__(f"{name} failed: {reason}")
        self.output = output
