"""Rows for a core with conditioners: those that lead to its bare core's, and their own corners."""

from functools import singledispatch

import numpy as np

from bitpond.model import Codes, Decimation, FilterBank, Limits, Mark, Ports
from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.core.reservoir_core import ReservoirCore
from bitpond.model.stages.conditioner import Conditioner
from bitpond.model.stages.sound.spec import LEVEL_BITS, LEVEL_FRACTION, SAMPLE_BITS

from .patterns import stimulus

FULL_SCALE_LEVEL = 40


def leading_to(core: ReservoirCore, steps: Ints, marks: Ints) -> tuple[Ints, Ints]:
    """Rows and marks that the conditioners make into these steps, as nearly as can be."""
    for stage, _, bits in reversed(core.conditioners()):
        steps = undone(stage, steps, bits)
    size, rows = core.ports.rows_per_step, np.zeros(len(steps), np.uint8)
    rows[np.arange(len(marks)) * size + size // 2] = marks & ~np.uint8(Mark.END_SEQUENCE)
    rows[size - 1 :: size] |= marks & np.uint8(Mark.END_SEQUENCE)
    return steps, rows


@singledispatch
def undone(stage: Conditioner, steps: Ints, bits: int) -> Ints:
    """A conditioner's rows for some steps. If it cannot be undone, any rows will do."""
    ports = Ports(*stage.taken(steps.shape[1], bits), 1, 1, 1)
    return stimulus(ports, len(steps) * stage.rows_per_step)[0]


@undone.register
def _codes(stage: Codes, steps: Ints, bits: int) -> Ints:
    lows, highs, centres, shifts = np.array(stage.spans(bits)).T
    dropped = np.random.default_rng(0).random(steps.shape) * (shifts < 0)
    return np.floor((steps + dropped) / 2.0**shifts + centres).clip(lows, highs).astype(np.int64)


@undone.register
def _limits(stage: Limits, steps: Ints, bits: int) -> Ints:
    """Most rows keep within the limits, and some are just on either side of one."""
    rng, (lows, highs) = np.random.default_rng(0), np.array(stage.bounds).T
    inside = lows + ((steps[:, :-1].astype(np.int64) + 2**15) * (highs - lows + 1) >> 16)
    edges = np.choose(rng.integers(0, 4, inside.shape), [lows - 1, lows, highs, highs + 1])
    rare = rng.random(inside.shape) < 0.08 / len(lows)
    return np.where(rare, edges, inside).clip(*signed_range(bits))


@undone.register
def _decimation(stage: Decimation, steps: Ints, bits: int) -> Ints:
    rows = steps.astype(np.int64).repeat(stage.factor, axis=0)
    ripple = np.random.default_rng(0).integers(-300, 300, rows.shape)
    return (rows + ripple * (np.abs(rows) < 30_000)).clip(*signed_range(bits))


@undone.register
def _filter_bank(stage: FilterBank, steps: Ints, bits: int) -> Ints:
    """One frame of noise, over and over, whose volume follows the mean level."""
    noise = np.random.default_rng(0).uniform(-1, 1, stage.hop)
    levels = steps.mean(axis=1) / 2 ** (bits - LEVEL_BITS) - FULL_SCALE_LEVEL
    volumes = 2 ** (levels.clip(max=0) / 2**LEVEL_FRACTION + SAMPLE_BITS - 1)
    return np.outer(volumes, noise).astype(np.int64).reshape(-1, 1)


def edges(core: ReservoirCore) -> tuple[Ints, Ints]:
    """Short sequences that reach either end of each range of codes, and then pass it by one."""
    (stage, words, bits), ports = core.conditioners()[0], core.ports
    if not isinstance(stage, Codes):
        return np.zeros((0, ports.input_words), np.int64), np.zeros(0, np.uint8)
    lows, highs, centres, _ = np.array(stage.spans(bits)).T
    tried = np.eye(words, dtype=int)[np.unique([lows, highs], axis=1, return_index=True)[1]]
    passed = [row for one in tried for row in ([lows, lows - one], [highs, highs + one])]
    rows = np.vstack([[*pair, centres] for pair in passed]).clip(*signed_range(ports.input_bits))
    return rows, np.resize(np.array([0, 0, Mark.END_SEQUENCE], np.uint8), len(rows))
