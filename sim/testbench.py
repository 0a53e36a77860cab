"""A plain Verilog test bench and its vectors, for any simulator."""

from importlib import resources
from string import Template
from typing import Any

import numpy as np

from bitpond.model import Engine
from bitpond.model.base.spec import Ints
from bitpond.model.engines.memory import WORD_BITS
from bitpond.model.ports import MARK_BITS

from .vectors import Vectors


def testbench_files(
    engine: Engine[Any], vectors: Vectors, module: str, state_lanes: int
) -> dict[str, str]:
    """The bench and the model's answers to some rows, by file name."""
    ports = engine.ports
    rows, marks, cut = vectors.rows, vectors.marks, vectors.reset_at or len(vectors.rows)
    model = engine.core.model()
    before = model.run(rows[:cut], marks[:cut], states=True)
    model.reset()
    after = model.run(rows[cut:], marks[cut:], states=True)
    outputs, states = map(np.concatenate, zip(before, after, strict=True))
    beats, shown = rows.reshape(-1, engine.beat_words), states.reshape(-1, state_lanes)
    lasts = np.broadcast_to(np.arange(ports.output_words) == ports.output_words - 1, outputs.shape)
    bench = Template((resources.files(__package__) / "testbench.v").read_text()).substitute(
        module=module,
        mark_bits=MARK_BITS,
        inputs=rows.size // engine.beat_words,
        outputs=outputs.size,
        states=states.size // state_lanes,
        reset_inputs=rows[:cut].size // engine.beat_words,
        reset_outputs=before.outputs.size,
        reset_states=before.states.size // state_lanes,
        untried="".join(f"// It does not try {what}.\n" for what in vectors.untried),
        lanes=state_lanes,
        nodes=ports.states,
        patience=engine.slowest_row() + 1000,
        input_bits=ports.input_bits * engine.beat_words,
        output_bits=ports.output_bits,
    )
    return {
        f"{module}_tb.v": bench,
        f"{module}_inputs.hex": _hex(
            beats, ports.input_bits, marks.repeat(len(beats) // len(rows))
        ),
        f"{module}_outputs.hex": _hex(outputs.reshape(-1, 1), ports.output_bits, lasts),
        f"{module}_states.hex": _hex(shown, WORD_BITS, np.zeros(len(shown), int)),
    }


def _hex(words: Ints, bits: int, tags: np.ndarray) -> str:
    """A line for each row of words: its tag, and then the words from the last to the first."""
    pairs = zip(words[:, ::-1].astype(f">i{bits // 8}"), tags.ravel().tolist(), strict=True)
    return "".join(f"{tag:x}" * bool(tag) + f"{row.tobytes().hex()}\n" for row, tag in pairs)
