"""A design as Verilog, with a test bench and a data sheet."""

from .verilog import write_synapse, write_verilog

__all__ = ["write_synapse", "write_verilog"]
