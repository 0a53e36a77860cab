"""The hardware for each kind of core."""

from importlib import import_module

from bitpond.model import Core

from .core import CoreHardware


def hardware(core: Core, lanes: int | None = None) -> CoreHardware:
    """The Amaranth component for a core, with `lanes` of its datapath side by side.

    That for `X` or `XCore` in `model/x.py` is `XHardware` in `hdl/x.py`.
    """
    kind = type(core)
    module = import_module(kind.__module__.replace(".model.", ".hdl."))
    return getattr(module, kind.__name__.removesuffix("Core") + "Hardware")(core, core.lanes(lanes))
