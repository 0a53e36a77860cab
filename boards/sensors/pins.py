"""Which pins and LEDs a build with no host takes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from amaranth import Module, Signal
from amaranth.build import Attrs, Pins, Resource

from bitpond.boards.catalog import Attached, Board
from bitpond.boards.families.family import Family, pin
from bitpond.hdl.sources.standalone import result_names
from bitpond.model import InputError
from bitpond.model.core.lines import LineFormat
from bitpond.model.stages.sources.spec import Source

PMOD_PLACES = (1, 2, 3, 4, 7, 8, 9, 10)


def assign(
    board: Board, source: Source, form: LineFormat, pmod: int | None, named: Mapping[str, str]
) -> tuple[dict[str, str], dict[int, str]]:
    """The pin of each signal, and the signal on each LED.

    The sensor takes a PMOD connector and the answers the next, but for those that are `named`.
    """
    platform, results = _platform(board, board.family()), result_names(form)
    wires = dict(source.wires.values())
    if unknown := [name for name in named if name not in (*wires, *results)]:
        raise InputError(f"--pins takes {', '.join([*wires, *results])} here, not {unknown[0]!r}")
    pmods = sorted(number for name, number in platform.connectors if name == "pmod")
    if pmod is not None and pmod not in pmods:
        have = f"has PMOD {', '.join(map(str, pmods))}" if pmods else "has no PMOD connector"
        raise InputError(f"the {board.name} {have}: choose one, or name pins with --pins")
    pins: dict[str, str] = {}
    if pmods:
        own = pmods.index(pmod) if pmod is not None else 0
        pins = {name: f"pmod_{pmods[own]}:{place}" for name, place in wires.items()}
        places = (
            f"pmod_{n}:{p}" for n in (pmods[own + 1 :] + pmods[:own])[:1] for p in PMOD_PLACES
        )
        taken = {_package_pin(platform, text) for text in named.values()}
        usual = zip(results, places, strict=False)
        pins |= {name: text for name, text in usual if _package_pin(platform, text) not in taken}
    pins |= named
    if missing := [name for name in wires if name not in pins]:
        raise InputError(
            f"the {board.name} has no PMOD connector: name the sensor's pins, as in --pins "
            + ",".join(f"{name}=PIN" for name in missing)
        )

    kept = [platform.default_clk, "uart", "spi_flash_1x", *dict(board.pulled_up)]
    owners = {
        p: name for name in kept for p in _pins_of(platform, platform.resources.get((name, 0)))
    }
    for name, text in pins.items():
        if (owner := owners.setdefault(_package_pin(platform, text), name)) != name:
            raise InputError(f"pin {text} cannot be {name}: {owner} has it")
    leds = [
        number
        for (name, number), led in platform.resources.items()
        if name == "led" and not owners.keys() & _pins_of(platform, led)
    ]
    shown = ["event"] * bool(results) + ["alive"]
    if len(leds) >= len(shown) + form.class_bits:  # part of a number would mislead
        shown += results[: form.class_bits]
    return pins, dict(zip(leds, shown, strict=False))


def connect(m: Module, board: Board, family: Family, attached: Attached) -> dict[str, Signal]:
    """Request those pins. Returns the ports of `Standalone` that they join, for an `Instance`."""
    platform = _platform(board, family)
    like = platform.resources.get(("led", 0)) or platform.lookup("uart")
    inner = {name: signal for signal, (name, _) in attached.source.wires.items()}
    ports: dict[str, Signal] = {}
    for number, (name, text) in enumerate(attached.pins.items()):
        way = "i" if inner.get(name) == "data" else "o"
        # The pull-up makes a missing sensor a silent one.
        attrs = Attrs(**dict(like.attrs) | dict(family.pull_up if way == "i" else ()))
        platform.add_resources([Resource("sensor", number, Pins(text, dir=way), attrs)])
        port = platform.request("sensor", number, dir="-")
        ports[f"{way}_{inner.get(name, name)}"] = pin(m, way, port)
    for number, name in attached.leds.items():
        signal = ports.setdefault(f"o_{name}", Signal(name=name))
        m.d.comb += pin(m, "o", platform.request("led", number, dir="-")).eq(signal)
    return ports


def _platform(board: Board, family: Family) -> Any:
    if board.more_leds:
        family.platform.add_resources(getattr(family.platform, board.more_leds))
    return family.platform


def _package_pin(platform: Any, text: str) -> str:
    if not re.fullmatch(r"\w+(:[\w+-]+)?", text, re.ASCII):
        raise InputError(
            f"{text!r} is not a pin: give the chip's name for it, or one like pmod_0:1"
        )
    try:
        return Pins(text).map_names(platform._conn_pins, None)[0]
    except NameError:
        known = ", ".join(f"{name}_{number}" for name, number in platform.connectors) or "none"
        raise InputError(f"there is no signal pin {text}: the connectors are {known}") from None


def _pins_of(platform: Any, resource: Any) -> Iterator[str]:
    for part in resource.ios if resource else ():
        if hasattr(part, "ios"):
            yield from _pins_of(platform, part)
        else:
            names = (name for pair in part for name in ([pair] if isinstance(pair, str) else pair))
            yield from (_package_pin(platform, name) if ":" in name else name for name in names)
