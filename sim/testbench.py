"""A plain Verilog test bench and its vectors, for any simulator."""

from importlib import resources
from string import Template
from typing import Any

import numpy as np

from bitpond.model import Engine
from bitpond.model.base.spec import Ints
from bitpond.model.engines.memory import WORD_BITS
from bitpond.model.engines.parallel.abreast import padded
from bitpond.model.ports import MARK_BITS

from .adapter import adapter
from .vectors import Vectors


def testbench_files(
    engine: Engine[Any], vectors: Vectors, module: str, state_lanes: int, verilog: str
) -> dict[str, str]:
    """The bench and the model's answers to some rows, by file name."""
    ports = engine.ports
    rows, marks, cut = vectors.rows, vectors.marks, vectors.reset_at or len(vectors.rows)
    if (width := engine.samples_per_clock) > 1:
        rows, marks, cut = _in_transfers(rows, marks, cut, width)
    model = engine.core.model()
    before = model.run(rows[:cut], marks[:cut], states=True)
    model.reset()
    after = model.run(rows[cut:], marks[cut:], states=True)
    outputs, states = map(np.concatenate, zip(before, after, strict=True))
    beats, shown = rows.reshape(-1, engine.beat_words), states.reshape(-1, state_lanes)
    answers, per_row = (
        outputs.reshape(-1, engine.answer_words),
        ports.output_words // engine.answer_words,
    )
    lasts = np.arange(len(answers)) % per_row == per_row - 1
    tags = marks[width - 1 :: width].repeat(len(beats) * width // len(rows))
    around = adapter(verilog, engine, f"{module}_tb_adapter")
    bench = Template((resources.files(__package__) / "testbench.v").read_text()).substitute(
        module=module,
        tested=f"{module}_tb_adapter" if around else module,
        mark_bits=MARK_BITS,
        inputs=rows.size // engine.beat_words,
        outputs=len(answers),
        states=states.size // state_lanes,
        reset_inputs=rows[:cut].size // engine.beat_words,
        reset_outputs=before.outputs.size // engine.answer_words,
        reset_states=before.states.size // state_lanes,
        untried="".join(f"// It does not try {what}.\n" for what in vectors.untried),
        lanes=state_lanes,
        nodes=engine.core.ports.states,
        patience=engine.slowest_row() + 1000,
        input_bits=ports.input_bits * engine.beat_words,
        output_bits=ports.output_bits * engine.answer_words,
    )
    return {
        f"{module}_tb.v": bench + around,
        f"{module}_inputs.hex": _hex(beats, ports.input_bits, tags),
        f"{module}_outputs.hex": _hex(answers, ports.output_bits, lasts),
        f"{module}_states.hex": _hex(shown, WORD_BITS, np.zeros(len(shown), int)),
    }


def _in_transfers(rows: Ints, marks: Ints, cut: int, width: int) -> tuple[Ints, Ints, int]:
    """The rows before a reset and after it, padded for a core that takes several at once."""
    before, after = (padded(rows[part], marks[part], width) for part in (np.s_[:cut], np.s_[cut:]))
    return np.vstack([before[0], after[0]]), np.append(before[1], after[1]), len(before[0])


def _hex(words: Ints, bits: int, tags: np.ndarray) -> str:
    """A line for each row of words: its tag, and then the words from the last to the first."""
    pairs = zip(words[:, ::-1].astype(f">i{bits // 8}"), tags.ravel().tolist(), strict=True)
    return "".join(f"{tag:x}" * bool(tag) + f"{row.tobytes().hex()}\n" for row, tag in pairs)
