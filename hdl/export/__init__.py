"""From components to Verilog, through Yosys."""
