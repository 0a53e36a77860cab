"""Echo state networks as the settings describe them: wired with no regard to any target."""

import numpy as np

from bitpond.learn.settings import NetworkSettings, Wiring
from bitpond.model import InputError, Reservoir, from_matrices
from bitpond.model.base.spec import Ints

from .adaptation import decorrelated, intrinsic_plasticity
from .wiring import random_reservoir


def echo_state_network(
    settings: NetworkSettings,
    rows: Ints,
    marks: Ints,
    depth: int,
    rng: np.random.Generator,
    input_synapses: int = 1,
) -> Reservoir:
    """The user's own matrices or else random weights, adapted to some input rows if asked."""
    w, channels = settings.wiring or Wiring(), rows.shape[1]
    if own := w.matrices:
        if own.inputs.shape[1] != channels:
            raise InputError(
                f"W_in has {own.inputs.shape[1]} columns, and X has {channels} channels"
            )
        reservoir = from_matrices(
            settings.arithmetic, own.recurrent, own.inputs, own.biases, w.leak, w.activation
        )
    else:
        reservoir = random_reservoir(
            settings.arithmetic,
            channels,
            settings.neurons,
            rng,
            w.topology,
            depth=depth,
            fan_in=settings.fan_in,
            spectral_radius=w.spectral_radius,
            input_synapses=input_synapses,
            input_scaling=w.input_scaling,
            bias_scaling=w.bias_scaling,
            leak=w.leak,
            activation=w.activation,
        )
    if w.decorrelate:
        reservoir = decorrelated(reservoir, rows, marks)
    return intrinsic_plasticity(reservoir, rows, marks) if w.intrinsic_plasticity else reservoir
