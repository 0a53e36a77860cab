"""From Verilog to machine code, through Yosys and LLVM."""
