"""Installs bitpond into .venv, then runs `bitpond demo`. It needs nothing but Python.

python3 demo.py [the demo's options]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def environment(extra: str = "") -> Path:
    """Make .venv if need be, install this checkout into it, and return its folder of programs."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("error: bitpond needs Python 3.11 or newer")
    tools = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
    if not tools.exists():
        venv.create(tools.parent, with_pip=True)
    print("Installing into", tools.parent, flush=True)
    install = ["-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."]
    if status := subprocess.call([tools / "python", *install], cwd=ROOT):
        sys.exit(status)
    return tools


if __name__ == "__main__":
    sys.exit(subprocess.call([environment() / "bitpond", "demo", *sys.argv[1:]]))
