"""Input rows that exercise a design when the user brings none."""

from typing import Any

import numpy as np

from bitpond.model import Engine, Mark, Ports
from bitpond.model.base.spec import Ints, signed_range


def mean_clocks(engine: Engine[Any]) -> int:
    """About how many clocks a row of `stimulus` takes."""
    return engine.rough_clocks() + int(_ending(engine.ports) * engine.history_clocks())


def stimulus(ports: Ports, count: int, seed: int = 0) -> tuple[Ints, Ints]:
    """Rows and marks: smooth signal, noise of all sizes, zeros and extremes, in short sequences."""
    rng = np.random.default_rng(seed)
    shape, (low, high) = (count, ports.input_words), signed_range(ports.input_bits)
    unit = min(high, signed_range(16)[1])
    phases = np.arange(count)[:, None] * rng.uniform(0.05, 0.3, shape[1]) + rng.uniform(
        0, 6, shape[1]
    )
    smooth = np.rint(0.6 * unit * np.sin(phases)).astype(np.int64)
    patterns = [
        smooth,
        rng.integers(-unit, unit, shape),
        rng.choice([low, high], shape),
        smooth // 16,
        np.zeros(shape, np.int64),
        rng.integers(0, 2 << rng.integers(0, 12, (count, 1)), shape),
        rng.integers(low, high, shape),
        np.broadcast_to(rng.choice([low, high], shape[1]), shape),
        smooth,
    ]
    # Stretches lengthen, so that a short run meets every pattern and a long one lets each settle.
    stretch = np.sqrt(np.arange(count) * 2).astype(int)
    rows = np.choose(stretch[:, None] % len(patterns), patterns)
    chances = {Mark.END_SEGMENT: 0.3, Mark.END_SEQUENCE: _ending(ports), Mark.FEED_BACK: 0.15}
    chances |= {Mark.FREEZE_SYNAPSES: 0.1, Mark.FREEZE_READOUT: 0.1}
    marks = np.sum(
        [mark * (rng.random(count) < chance) for mark, chance in chances.items()], axis=0
    )
    marks[-1:] |= Mark.END_SEQUENCE
    return rows.astype(np.int32), marks.astype(np.uint8)


def _ending(ports: Ports) -> float:
    """The share of rows that end a sequence."""
    return (0.2 if ports.per_sequence else 0.02) / ports.rows_per_step
