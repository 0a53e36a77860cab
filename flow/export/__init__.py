"""A design as Verilog, with a test bench, a data sheet and, for a bus, a C driver."""

from .verilog import write_synapse, write_verilog

__all__ = ["write_synapse", "write_verilog"]
