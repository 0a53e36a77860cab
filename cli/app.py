"""The list of commands, and what every one of them does about errors."""

import gc
import os
import signal
import sys
import warnings
from typing import Any

import typer
from typer.core import TyperCommand

from . import analysis, board, demo, hardware, learning, pll, running, sensors, training
from .console import tell


class Grouped(TyperCommand):
    """A command whose help lists its options in their groups."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            usual = f"{parameter.param_type_name.capitalize()}s"
            if record := parameter.get_help_record(ctx):
                title = getattr(parameter, "rich_help_panel", None) or usual
                groups.setdefault(title, []).append(record)
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


app = typer.Typer(
    help="Turn a time series into a small, verified FPGA design.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    training.train,
    running.predict,
    running.generate,
    analysis.report,
    analysis.tune,
    hardware.verilog,
    hardware.verify,
    hardware.build,
    board.flash,
    sensors.listen,
    board.load,
    board.emulate,
    board.boards,
    board.doctor,
    learning.retrain,
    learning.pull,
    learning.layer,
    learning.synapse,
):
    app.command(cls=Grouped)(command)
app.add_typer(pll.app, name="pll")


def main() -> None:
    """Run the command line, and exit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    # Collecting garbage while the libraries load, and again on exit, would take half a second.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:] or ["--help"])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell("warning", message)
        try:
            return int(app(arguments, prog_name="bitpond", standalone_mode=False) or 0)
        except (typer.Abort, KeyboardInterrupt):
            return 130
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except typer.TyperException as error:
            tell("error", error.format_message())
            return 2
        except OSError as error:
            tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        except MemoryError:
            tell("error", "out of memory")
        except Exception as error:
            from bitpond.model import BitpondError

            if not isinstance(error, BitpondError):
                raise
            tell("error", error)
        return 1
