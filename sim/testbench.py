"""A plain Verilog test bench and its vectors, for any simulator."""

from importlib import resources
from string import Template

import numpy as np

from bitpond.model import Core
from bitpond.model.memory import WORD_BITS
from bitpond.model.ports import MARK_BITS
from bitpond.model.spec import Ints


def testbench_files(core: Core, rows: Ints, marks: Ints, module: str) -> dict[str, str]:
    """The bench and the model's answers to some rows, by file name."""
    ports = core.ports
    outputs, states = core.model().run(rows, marks, states=True)
    lasts = np.broadcast_to(np.arange(ports.output_words) == ports.output_words - 1, outputs.shape)
    bench = Template((resources.files(__package__) / "testbench.v").read_text()).substitute(
        module=module,
        mark_bits=MARK_BITS,
        inputs=rows.size,
        outputs=outputs.size,
        states=states.size,
        nodes=ports.states,
        patience=core.slowest_row() + 1000,
        input_bits=ports.input_bits,
        output_bits=ports.output_bits,
    )
    return {
        f"{module}_tb.v": bench,
        f"{module}_inputs.hex": _hex(rows, ports.input_bits, np.repeat(marks, ports.input_words)),
        f"{module}_outputs.hex": _hex(outputs, ports.output_bits, lasts),
        f"{module}_states.hex": _hex(states, WORD_BITS, np.zeros_like(states)),
    }


def _hex(words: Ints, bits: int, tags: np.ndarray) -> str:
    pairs = zip(words.ravel().tolist(), tags.ravel().tolist(), strict=True)
    return "".join(f"{tag << bits | word % (1 << bits):x}\n" for word, tag in pairs)
