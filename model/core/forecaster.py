"""A reservoir with a linear readout: one output row for each input row."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, check_range, check_shape, signed_range
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.readout.spec import Gate, Lms, Readout
from bitpond.model.stdp.spec import Stdp

from .ports import Mark, Ports
from .reservoir_core import ReservoirCore

NONE = -1


class Forecaster(ReservoirCore):
    """Words in, through the reservoir and the readout, words out. Both ends saturate.

    For signals that trend, a channel listed in `differenced` reaches the reservoir as its change
    since the last row (0 on the first), and output m has input word `anchors[m]` added to it.
    On a row marked `FEED_BACK`, channel c takes the last value of output `feedback[c]`.
    An entry of -1 in `anchors` or `feedback` means none.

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

    @model_validator(mode="after")
    def _check(self) -> Self:
        channels, nodes, outputs = self.reservoir.channels, self.reservoir.nodes, self.outputs
        check_shape("readout weights", self.readout.weights, (self.gate.experts * outputs, nodes))
        check_range("gate nodes", self.gate.nodes, 0, nodes - 1)
        check_shape("anchors", np.array(self.anchors), (outputs,))
        check_shape("feedback", np.array(self.feedback), (channels,))
        check_range("differenced", self.differenced, 0, channels - 1)
        check_range("anchors", self.anchors, NONE, channels - 1)
        check_range("feedback", self.feedback, NONE, outputs - 1)
        if self.lms:
            check_shape("residues", self.lms.residues, (outputs, nodes + 1))
        if self.lms and self.gate.nodes:
            raise InputError("a mixture of readouts cannot learn online")
        r = self.network
        if self.stdp and not (r and r.arithmetic.kind == "stochastic" and r.fan_in >= 2):
            raise InputError("STDP needs a stochastic reservoir with a fan-in of at least 2")
        if isinstance(self.reservoir, DelayLoop) and self.reservoir.slip:
            raise InputError("an asynchronous readout needs sequences that end, so a classifier")
        return self

    @property
    def outputs(self) -> int:
        """How many words a row is answered by."""
        return len(self.readout.weights) // self.gate.experts

    @property
    def target_words(self) -> int:
        return self.outputs if self.lms else 0

    @property
    def ports(self) -> Ports:
        r, bits = self.reservoir, self.word_bits
        return Ports(self.target_words + r.channels, bits, self.outputs, bits, r.nodes)

    def saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        taken = differences(rows[:, self.target_words :], marks, self.differenced)
        return np.asarray((taken != taken.clip(*signed_range(STATE_BITS))).any(axis=1))


def differences(rows: Ints, marks: Ints, channels: tuple[int, ...]) -> Ints:
    """Rows from reset, with some channels replaced by their change within each sequence."""
    taken, picked = rows.astype(np.int64), list(channels)
    changes = np.diff(taken[:, picked], axis=0, prepend=taken[:1, picked])
    changes[1:][marks[:-1] & Mark.END_SEQUENCE != 0] = 0
    taken[:, picked] = changes
    return taken
