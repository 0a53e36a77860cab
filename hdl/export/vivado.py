"""The attributes by which Vivado's IP integrator knows a module's interfaces (UG994).

Other tools ignore them. No frequency is stated, so the clock takes that of whatever drives it.
"""

from collections.abc import Iterable

INTERFACES = {"s_axis": "axis", "m_axis": "axis", "s_axi": "aximm"}
"""The prefix of each one's ports, and its type."""
SIGNALS = {"clk": ("clock", "CLK"), "rst": ("reset", "RST"), "irq": ("interrupt", "INTERRUPT")}


def attributes(ports: Iterable[str]) -> list[tuple[str, str, str]]:
    """(port, attribute, value) for a module that has these ports, `clk` and `rst`."""
    infos, present = {}, {}
    for port in ["clk", "rst", *ports]:
        prefix, _, pin = port.rpartition("_")
        if prefix in INTERFACES:
            infos[port] = f"interface:{INTERFACES[prefix]}:1.0 {prefix} {pin.upper()}"
            present[prefix] = True
        elif port in SIGNALS:
            infos[port] = "signal:{}:1.0 {port} {}".format(*SIGNALS[port], port=port)
    parameters = {
        "clk": f"ASSOCIATED_BUSIF {':'.join(present)}, ASSOCIATED_RESET rst",
        "rst": "POLARITY ACTIVE_HIGH",
        "irq": "SENSITIVITY LEVEL_HIGH",
        "s_axi_awaddr": "PROTOCOL AXI4LITE",
    }
    return [(port, "X_INTERFACE_INFO", f"xilinx.com:{info}") for port, info in infos.items()] + [
        (port, "X_INTERFACE_PARAMETER", value)
        for port, value in parameters.items()
        if port in infos
    ]
