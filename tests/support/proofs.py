"""Unbounded proofs by property-directed reachability, with the ABC inside Yosys."""

import tempfile
from contextlib import suppress
from pathlib import Path

from amaranth import Module
from amaranth.back import rtlil
from amaranth.hdl import ClockDomain

from bitpond.hdl.export.tools import ToolFailure, yosys


def holds(m: Module, inputs, bad, loose=""):
    """Whether `bad` is low in every reachable state, whatever the inputs do.

    The outputs of the cells that `loose` selects may be anything at any time, which only adds
    cases.
    """
    m.domains.sync = domain = ClockDomain()
    ports = [domain.clk, *inputs, bad]
    loosen = f"memory_collect; cutpoint {loose}; " * bool(loose)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "top.il").write_text(rtlil.convert(m, ports=ports, emit_src=False))
        # `dsat` decides if `scorr` leaves no register at all, and else `pdr` does.
        steps = "read_aiger top.aig; scleanup; scorr; dsat; pdr -T 900; write_status status"
        (folder / "prove").write_text(steps + "\n")
        script = (
            f"read_rtlil top.il; proc; flatten -noscopeinfo; {loosen}memory -nordff; "
            "opt -keepdc -nodffe -nosdff; techmap; setundef -undriven -zero; dffunmap; aigmap; "
            "opt_clean; write_aiger -zinit top.aig; abc -script prove"
        )
        with suppress(ToolFailure):  # Yosys expects a netlist back from ABC, and gets none
            yosys(script, folder)
        status = (folder / "status").read_text().split()[0]
    assert status in ("snl_SAT", "snl_UNSAT"), "the prover gave up"
    return status == "snl_UNSAT"
