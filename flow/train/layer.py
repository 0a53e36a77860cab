"""A dense layer as a design, so that every command can run it."""

from numpy.typing import ArrayLike

from bitpond.model import Channel, Dense, Design, Stdp


def layer_design(
    weights: ArrayLike,
    length: int = 256,
    *,
    bipolar: bool = False,
    stdp: Stdp | None = None,
    input_names: list[str] | None = None,
) -> Design:
    """A design that gives about `weights @ inputs`, for values in 0..1 (bipolar: -1..1)."""
    core = Dense.from_weights(weights, length, bipolar=bipolar, stdp=stdp)
    (neurons, inputs), step = core.weights.shape, (1 + bipolar) / length
    names = input_names or [f"x{c}" for c in range(inputs)]
    return Design(
        inputs=[Channel(name=name, offset=-int(bipolar), step=step) for name in names],
        outputs=[
            Channel(name=f"y{m}", offset=-inputs * bipolar, step=step) for m in range(neurons)
        ],
        settings={"named_inputs": bool(input_names)},
        core=core,
    )
