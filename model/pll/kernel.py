"""The models of the PLL networks."""

from typing import Any

import numpy as np

from bitpond.model.base.jit import compiled, inlined
from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.bitstream import lfsr
from bitpond.model.core.backend import Backend
from bitpond.model.ports import Trace

from .matcher import DETUNING_BITS, GAIN_FRACTION, PULL, PllMatcherCore
from .memory import (
    NUDGE_LFSR,
    NUDGE_SHIFT,
    QUIET_BITS,
    QUIET_STEPS,
    PllMemoryCore,
    overlap_shift,
)
from .spec import DETECTOR_SHIFT, FILTER_SHIFT, PHASE_BITS, TABLE_BITS, PllCore, sine_table

HALF_TURN, QUARTER_TURN = 1 << PHASE_BITS - 1, 1 << PHASE_BITS - 2


class PllModel(Backend):
    """Runs one image after another. It keeps nothing between them."""

    batch_states = 1 << 20

    def __init__(self, core: PllCore) -> None:
        super().__init__(core.ports)
        self._core, self._sines = core, sine_table().astype(np.int16)

    def reset(self) -> None:
        pass

    def learnt(self) -> PllCore:
        return self._core

    def trajectory(self, row: Ints) -> Ints:
        """[step, loop]: the phases for one image, from the first to the last."""
        history = np.zeros((self._core.steps + 1, self.ports.states), np.int16)
        output = np.zeros(self.ports.output_words, np.int64)
        return history[: self._image(row.astype(np.int32), history, output) + 1]

    def _image(self, row: Ints, history: Ints, output: Ints) -> int:
        """Fill in the output and the phases, as many steps as there is room for and then the last
        in the last place. Returns the steps taken.
        """
        raise NotImplementedError

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        outputs, phases = self.empty_trace(marks, states=True)
        for t, row in enumerate(rows):
            self._image(row, phases[t : t + 1], outputs[t])
        return Trace(outputs, phases[: None if states else 0])


class PllMemoryModel(PllModel):
    """The bit-exact model of a `PllMemoryCore`."""

    def __init__(self, core: PllMemoryCore) -> None:
        super().__init__(core)
        self._flips = -(lfsr(*NUDGE_LFSR, with_zero=False)[: core.pixels] & 1)
        signs, shifts = (
            (2 * core.patterns - 1).astype(np.int16),
            (overlap_shift(core.pixels), core.shift),
        )
        self._network = (signs, core.couplings, shifts, core.harmonic, core.steps)

    def _image(self, row: Ints, history: Ints, output: Ints) -> int:
        phases = ((HALF_TURN - 1 - row >> 1) + (row >> NUDGE_SHIFT ^ self._flips)).astype(np.int16)
        return _recall(self._sines, self._network, phases, history, output)


class PllMatcherModel(PllModel):
    """The bit-exact model of a `PllMatcherCore`."""

    _core: PllMatcherCore

    def _image(self, row: Ints, history: Ints, output: Ints) -> int:
        core = self._core
        detunings = (row - core.pattern >> 1) * core.gain >> GAIN_FRACTION
        detunings = detunings.clip(*signed_range(DETUNING_BITS))
        slipped = _lock(self._sines, core.coupling_shift, core.steps, detunings, history)
        output[: core.pairs] = failed = np.logical_or.reduceat(slipped, range(0, core.pixels, 2))
        output[core.pairs :] = failed.sum(), failed.sum() <= core.max_failures
        return core.steps


@inlined
def _saturated(value: Any) -> Any:
    return min(max(value, -HALF_TURN), HALF_TURN - 1)


@inlined
def _oscillate(table: Ints, phases: Ints, cosines: Ints, sines: Ints) -> None:
    for j in range(len(phases)):
        sines[j] = table[np.uint16(phases[j]) >> PHASE_BITS - TABLE_BITS]
        cosines[j] = table[np.uint16(phases[j] + QUARTER_TURN) >> PHASE_BITS - TABLE_BITS]


@inlined
def _filtered(speed: Any, cosine: Any, sine: Any, i: Any, q: Any) -> Any:
    """A loop's next speed."""
    error = _saturated(cosine * q - sine * i >> DETECTOR_SHIFT)
    return speed + (error - speed >> FILTER_SHIFT)


@compiled
def _heard(signs: Ints, couplings: Ints, shifts: Any, outputs: Ints) -> Ints:
    """What each loop hears of all the loops' cosines, or of their sines."""
    overlaps, heard = np.zeros(len(signs), np.int64), np.zeros(len(outputs), np.int32)
    for p in range(len(signs)):
        total, pattern = np.int32(0), signs[p]
        for j in range(len(outputs)):
            total = np.int32(total + np.int16(pattern[j] * outputs[j]))
        overlaps[p] = total >> shifts[0]
    for p in range(len(signs)):
        strength, pattern = _saturated((couplings[p] * overlaps).sum() >> shifts[1]) | 1, signs[p]
        for j in range(len(outputs)):
            heard[j] += np.int16(pattern[j] * np.int16(strength))
    return heard


@compiled
def _recall(table: Ints, network: Any, phases: Ints, history: Ints, output: Ints) -> int:
    signs, couplings, shifts, harmonic, most_steps = network
    pixels, steps, quiet = len(phases), 0, 0
    cosines, sines, speeds = np.zeros_like(phases), np.zeros_like(phases), np.zeros_like(phases)
    history[0] = phases
    while quiet < QUIET_STEPS and steps < most_steps:
        _oscillate(table, phases, cosines, sines)
        i, q = _heard(signs, couplings, shifts, cosines), _heard(signs, couplings, shifts, sines)
        for j in range(pixels):
            pulled = _saturated(q[j] - (harmonic * sines[j] >> TABLE_BITS - 1))
            speeds[j] = _filtered(speeds[j], cosines[j], sines[j], _saturated(i[j]), pulled)
            phases[j] += speeds[j]
        moving = speeds.max() >= 1 << QUIET_BITS or speeds.min() < -1 << QUIET_BITS
        steps, quiet = steps + 1, 0 if moving else quiet + 1
        history[min(steps, len(history) - 1)] = phases

    like_first = (phases - phases[0] + QUARTER_TURN).astype(np.int16) >= 0
    agreement = np.array([(signs[p] * (2 * like_first - 1)).sum() for p in range(len(signs))])
    nearest = np.abs(agreement).argmax()
    output[:pixels] = like_first != (agreement[nearest] < 0)
    output[pixels:] = (
        nearest,
        (pixels - abs(agreement[nearest])) // 2,
        steps,
        int(quiet == QUIET_STEPS),
    )
    return steps


@compiled
def _lock(table: Ints, coupling_shift: int, steps: int, detunings: Ints, history: Ints) -> Any:
    """Which slaves slipped."""
    pixels = len(detunings)
    phases, speeds = np.zeros(pixels, np.int16), np.zeros(pixels, np.int16)
    # A last slave with no partner hears these spare zeros.
    cosines, sines = np.zeros(pixels + 1, np.int16), np.zeros(pixels + 1, np.int16)
    slipped = np.zeros(pixels, np.bool_)
    for step in range(1, steps + 1):
        _oscillate(table, phases, cosines, sines)
        for j in range(pixels):
            i, q = PULL + (cosines[j ^ 1] >> coupling_shift), sines[j ^ 1] >> coupling_shift
            speeds[j] = _filtered(speeds[j], cosines[j], sines[j], i, q)
            phases[j] = unwrapped = phases[j] + speeds[j] + detunings[j]
            slipped[j] |= phases[j] != unwrapped
        if step < len(history) or step == steps:
            history[min(step, len(history) - 1)] = phases
    return slipped
