"""`bitpond retrain`, `pull`, `layer` and `synapse`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .console import progress, show
from .options import Baud, Depression, DesignFile, Folder, Json, Model, Port, StdpRate, StdpWindow
from .reading import Reading, reads_data
from .training import stdp_rule, training_result


@reads_data
def retrain(
    model: Model,
    data: Annotated[
        Path, Argument(metavar="DATA", help="A table with the inputs and the targets.")
    ],
    output: DesignFile,
    on: Annotated[
        str, Option(help="The serial port of a board that holds MODEL, or model.")
    ] = "model",
    test_share: Annotated[float, Option(help="The share to keep back and score on.")] = 0.2,
    baud: Baud = None,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Stream data through a board, fit a new readout to its states, and load that back."""
    with progress() as report:
        from bitpond.flow.train import retrain
        from bitpond.model import Design
        from bitpond.model.base.files import check_design_file

        check_design_file(output, inputs=[data])
        trained = retrain(
            Design.load(model),
            data,
            on,
            test_share=test_share,
            baud=baud,
            progress=report,
            **reading,
        )
        trained.design.save(output)
    show(as_json, *training_result(trained, output))


def pull(
    model: Model, port: Port, output: DesignFile, baud: Baud = None, as_json: Json = False
) -> None:
    """Read what a board has learnt back into a design file."""
    from bitpond.host.driver import connect
    from bitpond.model import Design
    from bitpond.model.base.files import check_design_file

    check_design_file(output)
    design = Design.load(model)
    with closing(connect(design.core, port, baud=baud)) as board:
        learnt = design.replace(core=board.learnt())
    learnt.save(output)
    changed = learnt.core != design.core
    text = f"Wrote {output}, with {'the' if changed else 'no'} changes that the board has made"
    show(as_json, {"model": output, "design_id": learnt.core.design_id(), "changed": changed}, text)


@reads_data
def layer(
    weights: Annotated[Path, Argument(metavar="WEIGHTS", help="A table: a row for each neuron.")],
    output: DesignFile,
    length: Annotated[int, Option(help="Stream length, 16 to 4096.")] = 256,
    bipolar: Annotated[bool, Option("--bipolar", help="Values in -1..1, not 0..1.")] = False,
    stdp: Annotated[bool, Option("--stdp", help="Let the weights learn.")] = False,
    stdp_rate: StdpRate = None,
    stdp_window: StdpWindow = None,
    depression: Depression = None,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Make a dense stochastic layer, which runs, verifies and builds like any design."""
    from bitpond.flow.train.layer import layer_design
    from bitpond.host.data import read_table
    from bitpond.model.base.files import check_design_file

    check_design_file(output, inputs=[weights])
    table, rule = (
        read_table(weights, **reading),
        stdp_rule(stdp, stdp_rate, stdp_window, depression),
    )
    names = list(table.kinds)
    design = layer_design(
        table.numbers(names),
        length,
        bipolar=bipolar,
        stdp=rule,
        input_names=names if table.has_header else None,
    )
    design.save(output)
    result = {"model": output, "neurons": len(design.outputs), "inputs": len(names)}
    show(as_json, result, "Wrote {model}: {neurons} neurons on {inputs} inputs".format(**result))


def synapse(
    output: Folder,
    stdp_rate: StdpRate = None,
    stdp_window: StdpWindow = None,
    depression: Depression = None,
    as_json: Json = False,
) -> None:
    """Write one STDP synapse as Verilog, and plot its learning window."""
    with progress() as report:
        from bitpond.flow.export import write_synapse
        from bitpond.model import Synapse

        spec = Synapse(rule=stdp_rule(True, stdp_rate, stdp_window, depression))
        verilog, plot = write_synapse(spec, output, report)
    show(as_json, {"verilog": verilog, "plot": plot}, f"Wrote {verilog} and {plot}")
