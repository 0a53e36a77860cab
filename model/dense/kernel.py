"""The model of a dense layer."""

from typing import Any

import numpy as np
from numba import uint64

from bitpond.model.base.errors import InputError
from bitpond.model.base.jit import compiled
from bitpond.model.base.spec import Floats, Ints, check_shape
from bitpond.model.core.backend import Backend
from bitpond.model.network.tables import overlaps
from bitpond.model.ports import Mark, Trace
from bitpond.model.stdp.kernel import Spiking, change, draw, fire, forget, spiking
from bitpond.model.stdp.spec import RANDOM_BITS

from .spec import Dense

END_SEQUENCE, FREEZE_SYNAPSES = int(Mark.END_SEQUENCE), int(Mark.FREEZE_SYNAPSES)
TABLE_BYTES = 64 << 20


class DenseModel(Backend):
    """The bit-exact model of a `Dense` layer."""

    def __init__(self, core: Dense) -> None:
        super().__init__(core.ports)
        self._core, self._weights = core, core.weights.T.astype(np.uint16, order="C")
        self._products = overlaps(core.length, core.length, core.inverted).T.copy()
        if core.bipolar:  # XNOR also passes the bits where both streams are 0
            levels = np.arange(core.length + 1, dtype=np.uint16)
            self._products = 2 * self._products + np.uint16(core.length) - levels - levels[:, None]
        # With fixed weights, what one input adds to all neurons is one row of a table.
        tabulated = not core.stdp and 2 * core.weights.size * core.length <= TABLE_BYTES
        self._rows = np.ascontiguousarray(
            self._products[:, self._weights[: None if tabulated else 0]].swapaxes(0, 1)
        )
        self._spiking = spiking(core.stdp, sum(core.weights.shape))

    def reset(self) -> None:
        self._spiking = spiking(self._core.stdp, sum(self._weights.shape))

    def learnt(self) -> Dense:
        return self._core.replace(weights=self._weights.T)

    def forward(self, values: Floats) -> Floats:
        """One sample in real numbers: about `weights @ values`. Inputs saturate."""
        core, values = self._core, np.asarray(values, float)
        check_shape("a sample", values, self._weights.shape[:1])
        if core.stdp:
            counts = self.run(_levels(values, core.length, core.bipolar)[None]).outputs[0]
            return counts * ((1 + core.bipolar) / core.length) - core.bipolar * len(values)
        return _forward(self._products, self._weights, self._rows, values, core.bipolar)

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        levels = rows.clip(0, self._core.length)
        tables = self._products, self._weights, self._rows
        outputs = _run(*tables, self._spiking, self._core.spike_scale, levels, marks)
        return Trace(outputs, levels[: None if states else 0].astype(np.int16))


@compiled
def _levels(values: Floats, length: int, bipolar: bool) -> Ints:
    levels = np.zeros(len(values), np.int32)
    for c in range(len(values)):
        share = (values[c] + 1) / 2 if bipolar else values[c]
        if not np.isfinite(share):
            raise InputError("a sample must be finite")
        if share > 0:
            levels[c] = np.rint(min(share, 1) * length)
    return levels


@compiled
def _counts(products: Ints, weights: Ints, rows: Ints, levels: Ints) -> Ints:
    counts = np.zeros(weights.shape[1], np.uint32)
    for c in range(len(levels)):
        if len(rows):
            row = rows[c, levels[c]]
            for m in range(len(counts)):
                counts[m] += row[m]
        else:
            row = products[levels[c]]
            for m in range(len(counts)):
                counts[m] += row[uint64(weights[c, m])]
    return counts


@compiled
def _forward(products: Ints, weights: Ints, rows: Ints, values: Floats, bipolar: bool) -> Any:
    length = len(products) - 1
    counts = _counts(products, weights, rows, _levels(values, length, bipolar))
    return counts * ((1 + bipolar) / length) - bipolar * len(values)


@compiled
def _run(
    products: Ints, weights: Ints, rows: Ints, s: Spiking, scale: int, levels: Ints, marks: Ints
) -> Ints:
    (inputs, neurons), length = weights.shape, len(products) - 1
    outputs = np.empty((len(levels), neurons), np.int64)
    for t in range(len(levels)):
        outputs[t] = _counts(products, weights, rows, levels[t])
        if not s.chances.size:
            continue
        for c in range(inputs):
            fire(s, c, draw(s, 0) * length >> RANDOM_BITS < levels[t, c])
        for m in range(neurons):
            fire(s, inputs + m, draw(s, 0) * scale >> RANDOM_BITS < outputs[t, m])
            for c in range(inputs):
                step = change(s, c, inputs + m, draw(s, 1))
                if not marks[t] & FREEZE_SYNAPSES:
                    weights[c, m] = min(max(weights[c, m] + step, 0), length)
        if marks[t] & END_SEQUENCE:
            forget(s)
    return outputs
