"""What short random sequences would miss in each kind of design."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from bitpond.model import (
    Core,
    DelayLoop,
    Dense,
    Detector,
    Forecaster,
    Labeller,
    Mark,
    PllMatcherCore,
    PllMemoryCore,
    Spotter,
    Stdp,
    Trace,
    engine_of,
)
from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.core.classifier import Summed, sequence_marks
from bitpond.model.core.reservoir_core import ReservoirCore
from bitpond.model.delay.spec import LAG_FRACTION, LOOK_BACK
from bitpond.model.pll.memory import VERDICT

from .search import frozen_sequence, nearest

LOW, HIGH = signed_range(16)
MARGIN = 4
SEARCHED_ROWS, DENSE_ROWS = 40, 16
FREE_ROWS = 20
QUIET = -24
"""The level between a spotter's words."""
APART = 8
"""The distance for a state that is 1 off. Less than that is for saturated outputs."""
STDP_MOVES, MOST_STDP_ROWS = 400, 5000


class Corner(NamedTuple):
    """Whole sequences that try one thing, or that came nearest if none `reached` it."""

    name: str
    rows: Ints
    marks: Ints
    reached: bool = True


@singledispatch
def corners(core: Core) -> Iterator[Corner]:
    """A core's corners."""
    raise NotImplementedError


@corners.register
def _forecaster(core: Forecaster) -> Iterator[Corner]:
    yield _memory(core)
    if max(core.feedback) >= 0:
        # A trained readout may saturate on noise, but seldom on its own forecasts.
        marks = frozen_sequence(FREE_ROWS) | np.uint8(Mark.FEED_BACK)
        yield Corner("running freely", _noise(core, FREE_ROWS), marks)
    if core.gate.nodes:
        yield from _gate(core)
    if core.stdp:
        rows = _noise(core, _stdp_rows(core.stdp, core.reservoir.neurons))
        marks = sequence_marks([len(rows)]) | np.uint8(Mark.FREEZE_READOUT)
        yield Corner("a long spell of STDP", rows, marks)


@corners.register
def _summed(core: Summed) -> Iterator[Corner]:
    yield _memory(core)
    cuts = core.segments + 1
    yield Corner("every segment", _noise(core, 2 * cuts), sequence_marks([2 * cuts], cuts))
    limit = 1 << core.step_bits
    rows = np.broadcast_to(np.int32(LOW), (limit + 2, core.ports.input_words))
    yield Corner(f"the limit of {limit:,} rows to a segment", rows, sequence_marks([len(rows)]))


@corners.register
def _spotter(core: Spotter) -> Iterator[Corner]:
    """Loudnesses that pass each of the finder's limits slowly enough to show where that is."""
    f, rng = core.finder, np.random.default_rng(0)

    def corner(name: str, *sounds: Any) -> Corner:
        pause = np.zeros(f.closing_frames)
        loudness = np.concatenate([pause[:MARGIN], *(np.r_[sound, pause] for sound in sounds)])
        levels = (loudness + QUIET)[:, None] + rng.random((len(loudness), core.bands))
        rows = np.floor(levels).clip(*signed_range(core.own_ports.input_bits)).astype(int)
        return Corner(name, rows, sequence_marks([len(rows)]))

    loud, body = f.contrast + f.margin + 8, np.ones(f.shortest + 1)
    top, slope = f.depth + loud, np.arange(-2, 2, 0.4)
    yield corner("a word", np.r_[loud * body, loud + 9])
    yield corner(
        "the finder's thresholds",
        np.r_[f.margin + slope, (f.contrast + 2) * body],
        np.r_[loud / 4 + slope, loud * body],
        np.r_[top - f.depth + slope, top * body],
        *((f.contrast + step) * np.r_[body, body] for step in (-0.5, 0.5)),
        *(np.full(max(1, f.shortest - less), f.contrast + 4) for less in range(4)),
    )
    yield corner("the longest word", loud + rng.uniform(0, 8, f.window))


@corners.register
def _labeller(core: Labeller) -> Iterator[Corner]:
    yield _memory(core)
    count = 3 * core.every + 1
    yield Corner("answers one after another", _noise(core, count), sequence_marks([count]))
    count = 8 << core.smoothing_bits
    rows = np.broadcast_to(np.int32(LOW), (count, core.ports.input_words))
    yield Corner("sums that have settled", rows, sequence_marks([count]))


@corners.register
def _detector(core: Detector) -> Iterator[Corner]:
    yield _memory(core)
    settling, alarm = max(monitor.settling for monitor in core.monitors), core.alarm
    for name, count in [("settling", settling), ("the hold-off", settling + 2 * alarm.hold_off)]:
        rows = _noise(core, count + 8 * MARGIN)
        yield Corner(f"{name}, of {count:,} steps", rows, frozen_sequence(len(rows)))


@corners.register
def _dense(core: Dense) -> Iterator[Corner]:
    count = _stdp_rows(core.stdp, core.weights.size) if core.stdp else DENSE_ROWS
    levels = np.random.default_rng(0).integers(-1, core.length + 2, (count, core.ports.input_words))
    yield Corner("inputs at every level", levels, sequence_marks([count]))


@corners.register
def _pll_memory(core: PllMemoryCore) -> Iterator[Corner]:
    noisy = engine_of(core).typical_rows()[: len(core.patterns)]
    yield Corner("recalling the patterns", noisy, frozen_sequence(len(noisy)))

    def steps_left(trace: Trace) -> Ints:
        verdict = dict(zip(VERDICT, trace.outputs[:, core.pixels :].T, strict=True))
        return (core.steps - verdict["steps"] + verdict["settled"])[:, None]

    ((left, rows),) = nearest(core, 1, steps_left)
    yield Corner(f"the limit of {core.steps:,} steps", rows, frozen_sequence(1), not left)


@corners.register
def _pll_matcher(core: PllMatcherCore) -> Iterator[Corner]:
    # The pairs that can be furthest from the pattern are the surest to fail.
    opposite, pairs = np.where(core.pattern < 0, HIGH, LOW), np.arange(core.pixels) // 2
    reach = np.maximum.reduceat(np.abs(opposite - core.pattern), range(0, core.pixels, 2))
    ranks = np.argsort(np.argsort(-reach))[pairs]
    wrong = np.array([[0], [core.max_failures], [core.max_failures + 1]])
    rows = np.where(ranks < wrong, opposite, core.pattern)
    yield Corner("the limit of failed pairs", rows, frozen_sequence(len(rows)))


def _memory(core: ReservoirCore) -> Corner:
    """Two sequences that outlast the oldest read: the second must see nothing of the first."""
    r = core.reservoir
    if isinstance(r, DelayLoop):
        depth = r.delay_frames + 2 * LOOK_BACK // r.nodes
        drift = (r.reach + 1 << LAG_FRACTION) // abs(r.slip) if r.slip else 0
    else:
        depth, drift = max(int(r.lags.max(initial=0)), len(r.delays) // r.channels), 0
    outlasting = depth + depth // 4 + MARGIN  # what is read may take a while to leave 0
    lengths = [outlasting + drift, outlasting]
    marks = np.concatenate([frozen_sequence(length) for length in lengths])
    return Corner(f"a memory of {depth + drift:,} rows", _noise(core, len(marks)), marks)


def _gate(core: Forecaster) -> Iterator[Corner]:
    """Each expert, and each threshold from both sides, with outputs that are not saturated."""
    gate, limits = core.gate, signed_range(core.word_bits)
    above = np.arange(gate.experts)[:, None] >> np.arange(len(gate.nodes)) & 1

    def distances(trace: Trace) -> Ints:
        over = trace.states[:, list(gate.nodes)] - np.array(gate.thresholds)
        lacking = np.where(above, 1 - over[:, None], over[:, None]).clip(0).sum(axis=2)
        sides = [np.where(gap < 0, 2 * HIGH - gap, gap) for gap in (-over, over - 1)]
        saturated = np.isin(trace.outputs, limits).mean(axis=1, keepdims=True)
        return np.hstack([lacking, *sides]) * APART + np.ceil((APART - 1) * saturated)

    found = nearest(core, SEARCHED_ROWS, distances)
    for expert, (distance, rows) in enumerate(found[: gate.experts]):
        yield Corner(f"expert {expert}", rows, frozen_sequence(len(rows)), distance < APART)
    edges = [rows for _, rows in found[gate.experts :]]
    marks = np.concatenate([frozen_sequence(len(rows)) for rows in edges])
    yield Corner("the gate's thresholds", np.concatenate(edges), marks)


def _stdp_rows(rule: Stdp, synapses: int) -> int:
    """Enough for a slightly different rule to move some weight otherwise."""
    return min(int(STDP_MOVES / rule.rate / synapses) + 2 * rule.window, MOST_STDP_ROWS)


def _noise(core: Core, count: int) -> Ints:
    return np.random.default_rng(count).integers(LOW, HIGH, (count, core.ports.input_words))
