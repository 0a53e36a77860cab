"""A reservoir with a linear readout: one output row for each input row."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, Later, check_range, check_shape, signed_range
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.ports import Ports
from bitpond.model.readout.spec import Gate, Lms, Readout
from bitpond.model.stages.reference import differences
from bitpond.model.stages.spec import (
    NONE,
    Anchors,
    Differencing,
    Envelopes,
    FreeRun,
    InputStage,
    OutputFeedback,
)
from bitpond.model.stdp.spec import Stdp

from .reservoir_core import ReservoirCore


class Forecaster(ReservoirCore):
    """Words in, through the stages `before`, the reservoir, the readout and those `after`.

    `feedback`, `differenced`, `envelopes`, `output_feedback` and `anchors` are those stages'
    fields. The reservoir's channels are the inputs, the envelopes and then the outputs fed back.

    The readout holds every output's row for the first of the `gate`'s experts, then for the next.

    With `lms`, each row begins with the targets of the row before it, and the readout learns from
    them first. Rows that start a sequence, feed back or freeze the readout teach nothing.

    With `stdp`, each node spikes with a chance that rises from 0 to 1 with its state. Where a
    neuron's last two synapses are both lagged they compete: the one that the rule favours takes a
    unit of weight from the other, which keeps at least one.
    """

    kind: Literal["forecaster"] = "forecaster"
    readout: Readout
    word_bits: Literal[16, 32] = 16
    differenced: tuple[int, ...] = ()
    anchors: tuple[int, ...]
    feedback: tuple[int, ...]
    gate: Gate = Gate()
    lms: Lms | None = None
    stdp: Stdp | None = None
    envelopes: Later[tuple[tuple[int, int], ...]] = ()
    output_feedback: Later[tuple[int, ...]] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        inputs, nodes, outputs = self.inputs, self.reservoir.nodes, self.outputs
        check_range("the number of inputs", inputs, 1, self.reservoir.channels)
        check_shape("readout weights", self.readout.weights, (self.gate.experts * outputs, nodes))
        check_range("gate nodes", self.gate.nodes, 0, nodes - 1)
        check_shape("anchors", np.array(self.anchors), (outputs,))
        check_shape("feedback", np.array(self.feedback), (inputs,))
        check_range("differenced", self.differenced, 0, inputs - 1)
        check_range("anchors", self.anchors, NONE, inputs - 1)
        check_range("feedback", self.feedback, NONE, outputs - 1)
        check_range("envelopes", self.envelopes, 0, inputs - 1)
        check_range("output_feedback", self.output_feedback, 0, outputs - 1)
        if self.lms:
            check_shape("residues", self.lms.residues, (outputs, nodes + 1))
        if self.lms and self.gate.nodes:
            raise InputError("a mixture of readouts cannot learn online")
        r = self.network
        if self.stdp and not (r and r.arithmetic.kind == "stochastic" and r.fan_in >= 2):
            raise InputError("STDP needs a stochastic reservoir with a fan-in of at least 2")
        if self.stdp and r and (r.products or (r.lags > 1).any()):
            raise InputError("STDP needs a reservoir with no products and no lag above 1")
        if isinstance(self.reservoir, DelayLoop) and self.reservoir.slip:
            raise InputError("an asynchronous readout needs sequences that end, so a classifier")
        return self

    @property
    def inputs(self) -> int:
        """How many of a row's words are inputs."""
        return self.reservoir.channels - len(self.envelopes) - len(self.output_feedback)

    @property
    def before(self) -> tuple[InputStage, ...]:
        """The stages from the input words to the reservoir."""
        stages: list[InputStage] = [FreeRun(self.feedback), Differencing(self.differenced)]
        stages += [Envelopes(self.envelopes)] * bool(self.envelopes)
        return (*stages, *[OutputFeedback(self.output_feedback)] * bool(self.output_feedback))

    @property
    def after(self) -> tuple[Anchors]:
        """The stages from the readout to the output words."""
        return (Anchors(self.anchors),)

    @property
    def outputs(self) -> int:
        """How many words a row is answered by."""
        return len(self.readout.weights) // self.gate.experts

    @property
    def target_words(self) -> int:
        return self.outputs if self.lms else 0

    @property
    def own_ports(self) -> Ports:
        r, bits = self.reservoir, self.word_bits
        return Ports(self.target_words + self.inputs, bits, self.outputs, bits, r.nodes)

    def own_saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        taken = differences(rows[:, self.target_words :], marks, self.differenced)
        return np.asarray((taken != taken.clip(*signed_range(STATE_BITS))).any(axis=1))
