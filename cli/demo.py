"""`bitpond demo`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from .console import progress, show
from .hardware import build_result, exit_on_mismatch, verification_result
from .options import BoardName, Folder, Json
from .training import training_result


def demo(
    output: Folder = Path("build/demo"),
    board: BoardName = "icebreaker",
    bitstream: Annotated[bool, Option(help="Build the bitstream, which is the slow part.")] = True,
    as_json: Json = False,
) -> None:
    """Train on Mackey-Glass, plot the forecast, write Verilog, verify it and build a bitstream."""
    results: dict[str, Any] = {}

    def done(step: str, result: dict[str, Any], text: str) -> None:
        results[step] = result
        print(text, file=sys.stderr if as_json else sys.stdout, flush=True)

    with progress() as report:
        from bitpond.boards.catalog import find_board
        from bitpond.flow import build, export, verify
        from bitpond.flow.train import demo

        find_board(board)
        trained = demo.train_demo(output, progress=report)
    design, plot = trained.design, output / demo.PLOT_FILE
    done("train", *training_result(trained, output / demo.MODEL_FILE))
    done("plot", {"file": plot}, f"Drew {plot}")
    with progress() as report:
        verilog = export.write_verilog(design, output, progress=report)
        comparison = verify.verify(design, verilog=verilog, progress=report)
    done("verilog", {"verilog": verilog}, f"Wrote {verilog}")
    done("verify", *verification_result(comparison, "rtl"))
    exit_on_mismatch(comparison)
    if bitstream:
        with progress() as report:
            manifest = build.build(design, board, output, progress=report)
        done("build", *build_result(manifest, output))
    if as_json:
        show(True, results, "")
