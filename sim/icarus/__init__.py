"""Verilog under cocotb and Icarus, which also shows any undefined bit on an output."""

import re
import shutil
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from bitpond.hdl.export.tools import ToolFailure, run
from bitpond.model import Engine, MissingExtra, ToolError
from bitpond.sim.bench import Job, Simulation


class IcarusSimulation(Simulation):
    """Some thousands of clocks a second."""

    batch_states = 5000

    def __init__(self, engine: Engine[Any], verilog: bytes, stalls: float = 0.0) -> None:
        super().__init__(engine, stalls)
        try:
            from cocotb_tools.runner import get_runner
        except ImportError:
            raise MissingExtra("cocotb", "cocotb") from None
        if not shutil.which("iverilog"):
            raise ToolError("this needs Icarus Verilog: install your system's `iverilog` package")
        if not (found := re.search(rb"^\s*module\s+(\w+)", verilog, re.MULTILINE)):
            raise ToolError("the Verilog holds no module")
        top = found[1].decode()

        self._temporary = tempfile.TemporaryDirectory()
        self._folder = folder = Path(self._temporary.name)
        (folder / "design.v").write_bytes(verilog)
        (folder / "options").write_bytes(b"+timescale+1ns/1ps\n")
        run(
            "iverilog",
            ["iverilog", "-f", "options", "-s", top, "-o", "sim.vvp", "design.v"],
            folder,
        )

        def simulate(address: Any) -> None:
            with suppress(SystemExit, RuntimeError):  # failures reach `simulate` as a closed line
                get_runner("icarus").test(
                    test_module="bitpond.sim.icarus.cocotb_bench",
                    hdl_toplevel=top,
                    hdl_toplevel_lang="verilog",
                    build_dir=folder,
                    extra_env={"BITPOND_BENCH": address},
                    log_file=folder / "log",
                )
            with suppress(OSError):
                Client(address).close()  # in case the simulator died before it called

        with Listener() as listener:
            self._thread = threading.Thread(target=simulate, args=[listener.address], daemon=True)
            self._thread.start()
            self._bench = listener.accept()

    def simulate(self, job: Job) -> Job:
        try:
            self._bench.send(job)
            answer = self._bench.recv()
        except (EOFError, OSError):
            self._thread.join()
            log = (self._folder / "log").read_text(errors="replace")
            raise ToolFailure("the simulator", 1, log) from None
        if not isinstance(answer, Job):
            raise ToolError(f"in simulation, {answer}")
        return answer

    def close(self) -> None:
        with suppress(OSError):
            self._bench.send(None)
        self._bench.close()
        self._thread.join()
        self._temporary.cleanup()
