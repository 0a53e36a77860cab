"""A processor's way into a core: registers on the control block, behind AXI4-Lite or Wishbone.

`registers` describes them, `port` is what they do, `switch` shares the core between them and the
streams, and `bridges` speaks each bus.
"""
