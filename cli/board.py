"""`bitpond flash`, `load`, `emulate`, `boards` and `doctor`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from .console import progress, show, tell
from .options import Baud, BoardName, EngineName, Json, Lanes, Model, Port, SamplesPerClock


def flash(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that `build` wrote.")],
    persistent: Annotated[
        bool, Option("--persistent", help="Write the flash even if the board can load SRAM.")
    ] = False,
    port: Annotated[
        str | None, Option(help="The board's serial port, which also picks one of several boards.")
    ] = None,
    self_test: Annotated[bool, Option(help="Check the board against the model afterwards.")] = True,
    as_json: Json = False,
) -> None:
    """Program a board with openFPGALoader, and test it."""
    with progress() as report:
        from bitpond.flow.flash import flash

        done = flash(folder, persistent=persistent, port=port, self_test=self_test, progress=report)
    tested = (
        f" It matched the model on {done.samples} samples, on {done.port}." if done.port else ""
    )
    if done.port and not done.samples:
        tested = f" It hears its sensor, and tells of its answers on {done.port}."
    if done.burst:
        tested += " At full speed, {:,} more took {:,} clocks.".format(*done.burst)
    show(as_json, vars(done), f"Wrote the {done.board}'s {done.memory}.{tested}")


def load(
    model: Model,
    port: Port,
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Send a design of the same shape, such as one with a new readout, to a running board."""
    from bitpond.host.driver import connect
    from bitpond.model import Design

    core = Design.load(model).core
    connect(core, port, baud=baud, load=True).close()
    result = {"port": port, "design_id": core.design_id()}
    show(as_json, result, f"The board on {port} holds {model} until it is next powered up")


def emulate(
    model: Model,
    board: BoardName = "icebreaker",
    engine: EngineName = None,
    lanes: Lanes = None,
    samples_per_clock: SamplesPerClock = 1,
    as_json: Json = False,
) -> None:
    """Serve a simulated board on a pseudo-terminal, whose name is printed, until Ctrl-C."""
    with progress() as report:
        from bitpond.flow.emulate import emulate
        from bitpond.model import Design

        emulator = emulate(
            Design.load(model),
            board,
            engine=engine,
            lanes=lanes,
            samples_per_clock=samples_per_clock,
            progress=report,
        )
    with closing(emulator), suppress(KeyboardInterrupt):
        show(as_json, {"port": emulator.port}, emulator.port)
        emulator.wait()


def boards(as_json: Json = False) -> None:
    """List the boards that `build` knows."""
    from bitpond.boards.catalog import BOARDS

    listed = [{"name": b.name, "title": b.title, "baud": b.baud} for b in BOARDS.values()]
    show(as_json, {"boards": listed}, "\n".join(f"{b['name']:<14}{b['title']}" for b in listed))


def doctor(as_json: Json = False) -> None:
    """Say which tools, permissions and ports are here, and how to fix the rest."""
    from bitpond.flow.doctor import examine

    findings = examine()
    lines = [
        f"{'FIX' if f.fix else 'ok':<5}{f.name:<33}{f.found}".rstrip()
        + f"\n     for {f.needed_for}: {f.fix}" * bool(f.fix)
        for f in findings
    ]
    show(as_json, {"findings": [vars(finding) for finding in findings]}, "\n".join(lines))
    if broken := [finding.name for finding in findings if finding.essential and finding.fix]:
        tell("error", f"bitpond cannot work without the right {broken[0]}")
        raise Exit(1)
