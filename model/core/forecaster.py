"""A reservoir with a linear readout: one output row for each input row."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Ints, Spec, check_range, check_shape, signed_range
from bitpond.model.engines.footprint import Footprint
from bitpond.model.engines.memory import Region
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.network.spec import Reservoir
from bitpond.model.stdp.spec import Stdp

from .ports import Backend, Mark, Ports
from .reservoir_core import ReservoirCore

MAX_OUTPUTS = 256
WEIGHT_BITS = 16
BIAS_BITS = 30
SHIFT_BITS = 5
BIAS_FEATURES = (1 << 14, 1)
"""The chip adds a bias as two more products: these constants times its high and low parts."""
RESIDUE_BITS = 16
MAX_GATE_NODES = 4
NONE = -1


class Readout(Spec):
    """Output m is (weights[m] . states + biases[m]) >> shifts[m].

    The sum is kept at the width of its worst case, so it cannot overflow.
    """

    weights: IntArray
    biases: IntArray
    shifts: IntArray

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights.ndim != 2:
            raise InputError("readout weights must be a matrix of outputs by nodes")
        check_range("the number of outputs", len(self.weights), 1, MAX_OUTPUTS)
        check_shape("readout biases", self.biases, self.weights.shape[:1])
        check_shape("readout shifts", self.shifts, self.weights.shape[:1])
        check_range("readout weights", self.weights, *signed_range(WEIGHT_BITS))
        check_range("readout biases", self.biases, *signed_range(BIAS_BITS))
        check_range("readout shifts", self.shifts, 0, (1 << SHIFT_BITS) - 1)
        return self

    def regions(self) -> dict[str, Region]:
        """Each output's weights and bias in a run, and each output's shift."""
        rows = np.column_stack([self.weights, *np.divmod(self.biases, BIAS_FEATURES[0])])
        return {
            "readout": Region({"weight": (WEIGHT_BITS, rows.ravel())}),
            "shifts": Region({"shift": (SHIFT_BITS, self.shifts)}),
        }


class Gate(Spec):
    """Picks an expert (a weight set): bit g of its number is state `nodes[g]` > `thresholds[g]`."""

    nodes: tuple[int, ...] = ()
    thresholds: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the number of gate nodes", len(self.nodes), 0, MAX_GATE_NODES)
        check_shape("gate thresholds", np.array(self.thresholds), (len(self.nodes),))
        check_range("gate thresholds", self.thresholds, *signed_range(STATE_BITS))
        return self

    @property
    def experts(self) -> int:
        """How many weight sets it picks from."""
        return 1 << len(self.nodes)


class Lms(Spec):
    """Least mean squares: each weight moves by (error * its state) >> `shift`, and saturates.

    That is in units of 1/65,536 of a weight; `residues` holds the fractions, with the bias's last.
    The error is a target less the last output, saturated to 16 bits.
    """

    shift: int
    residues: IntArray

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_range("the LMS shift", self.shift, 0, 30)
        check_range("residues", self.residues, 0, (1 << RESIDUE_BITS) - 1)
        return self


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
        if getattr(self.reservoir, "slip", 0):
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

    def regions(self) -> dict[str, Region]:
        regions = super().regions() | self.readout.regions()
        if self.stdp:
            regions["weights"] = Region(regions["weights"].fields, plastic=True)
        if self.lms:
            residues = (RESIDUE_BITS, np.pad(self.lms.residues, ((0, 0), (0, 1))).ravel())
            regions["readout"] = Region(
                regions["readout"].fields | {"residue": residues}, plastic=True
            )
        return regions

    def with_learnt(self, regions: dict[str, dict[str, Ints]]) -> Self:
        r, changes = self.reservoir, dict[str, Any]()
        if self.stdp and isinstance(r, Reservoir):
            fields, synapses = regions["weights"], range(r.fan_in)
            ends = np.column_stack([fields[f"end{k}"] for k in synapses[:-1]])
            sizes = np.diff(ends, prepend=0, append=r.arithmetic.weight_unit)
            signs = 1 - 2 * np.column_stack([fields[f"negative{k}"] for k in synapses])
            changes["reservoir"] = r.replace(weights=(sizes * signs)[len(r.delays) :])
        if self.lms:
            words, residues = (
                v.reshape(self.target_words, -1) for v in regions["readout"].values()
            )
            words = words.astype(np.int16)
            biases = words[:, r.nodes :] @ np.array(BIAS_FEATURES)
            changes["readout"] = self.readout.replace(weights=words[:, : r.nodes], biases=biases)
            changes["lms"] = self.lms.replace(residues=residues[:, :-1])
        return self.replace(**changes)

    @property
    def passes(self) -> int:
        return self.outputs + bool(self.gate.nodes) + max(self.target_words, bool(self.stdp))

    def footprint(self, lanes: int) -> Footprint:
        kept = {*self.differenced, *self.anchors} - {NONE}, set(self.feedback) - {NONE}
        cells = 200 + 1.5 * self.word_bits * sum(map(len, kept)) + 15 * (self.word_bits - 16)
        cells += 50 * len(self.gate.nodes) + 280 * bool(self.lms) + 480 * bool(self.stdp)
        activity = ((5, self.reservoir.nodes),) * 3 * bool(self.stdp)
        return super().footprint(lanes) + Footprint(cells, 1 + bool(self.lms), activity)

    def structure(self) -> dict[str, Any]:
        return super().structure() | self.model_dump(
            exclude={"reservoir": True, "readout": True, "lms": {"residues"}}
        )

    def saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        taken = differences(rows[:, self.target_words :], marks, self.differenced)
        return np.asarray((taken != taken.clip(*signed_range(STATE_BITS))).any(axis=1))

    def model(self) -> Backend:
        from .kernel import ForecasterModel  # Numba is slow to import

        return ForecasterModel(self)


def differences(rows: Ints, marks: Ints, channels: tuple[int, ...]) -> Ints:
    """Rows from reset, with some channels replaced by their change within each sequence."""
    taken, picked = rows.astype(np.int64), list(channels)
    changes = np.diff(taken[:, picked], axis=0, prepend=taken[:1, picked])
    changes[1:][marks[:-1] & Mark.END_SEQUENCE != 0] = 0
    taken[:, picked] = changes
    return taken
