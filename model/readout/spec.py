"""The readout's spec."""

from typing import Self

import numpy as np
from pydantic import model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import IntArray, Spec, check_range, check_shape, signed_range
from bitpond.model.network.arithmetic import STATE_BITS

MAX_OUTPUTS = 256
WEIGHT_BITS = 16
BIAS_BITS = 30
SHIFT_BITS = 5
BIAS_FEATURES = (1 << 14, 1)
"""The chip adds a bias as two more products: these constants times its high and low parts."""
RESIDUE_BITS = 16
MAX_GATE_NODES = 4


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
