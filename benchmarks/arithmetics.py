"""When stochastic arithmetic is worth it: cells, gates and bit flips, at equal error."""

import json
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from common import FITTED, TUNING_ROWS, WASHOUT, header, row, task, unseen_error

from bitpond.boards.catalog import BOARDS
from bitpond.hdl.export.tools import yosys_output
from bitpond.hdl.export.verilog import core_verilog
from bitpond.learn import ReservoirRegressor
from bitpond.model import Design, Engine, Fixed
from bitpond.model.base.spec import Ints
from bitpond.model.bitstream import count, slots, sng, weighted_mux
from bitpond.model.network.definition import ONE, activate, random_numbers

GOAL = 1e-3
SIZES = (8, 10, 12, 14, 17, 20, 24, 30)
PRECISIONS = {"fixed": ("width", (8, 9, 10)), "stochastic": ("length", (64, 128, 256))}
FLIP_RATES = (0, 1e-5, 1e-4, 1e-3, 1e-2)
X, Y = task("MG +20", 0)


def cheapest(kind: str, engine: str) -> Design:
    """Of the fewest neurons that reach the goal at each precision, the design of fewest cells."""
    (name, values), found = PRECISIONS[kind], []
    for value in values:
        for neurons in SIZES:
            model = ReservoirRegressor(
                kind, neurons, engine=engine, washout=WASHOUT, **{name: value}
            )
            model.fit(X[:TUNING_ROWS], Y[:TUNING_ROWS])
            if unseen_error(model.predict(X[:FITTED]), Y[:FITTED], TUNING_ROWS) <= GOAL:
                found.append(model.design_)
                break
    return min(found, key=lambda design: design.engine_for().footprint().cells)


def synthesised(engine: Engine[Any]) -> list[int]:
    """The core's LUTs, flip-flops and block RAMs on an HX8K, then its NAND gates and flip-flops."""
    opening = (
        "read_verilog core.v; hierarchy -auto-top; delete -port w:state_data; "
        "setattr -mod -unset keep_hierarchy; "
    )
    generic = "synth -flatten -noabc; dffunmap; abc -fast -g NAND; opt_clean"
    counts = []
    for script in (BOARDS["hx8k"].family().synthesis("bitpond_core"), generic):
        sources = {"core.v": core_verilog(engine).encode()}
        text = yosys_output(f"{opening}{script}; tee -o stat.json stat -json", sources, "stat.json")
        counts.append(json.loads(text)["design"]["num_cells_by_type"])
    wanted = [(0, "LUT"), (0, "DFF"), (0, "RAM"), (1, "_N"), (1, "DFF")]
    return [sum(n for cell, n in counts[side].items() if part in cell) for side, part in wanted]


def with_flips(design: Design, rate: float, everywhere: bool) -> float:
    """The NMSE of a design without loops, when bits flip at random.

    They are the bits of each neuron's weighted mean: its stream, or its word. With `everywhere`,
    they are also those of its count and its state.
    """
    rng, r, readout = np.random.default_rng(0), design.core.reservoir, design.core.readout
    arithmetic, rows = r.arithmetic, design.encode(X)[0]
    bits, kept = arithmetic.operand_bits, -1 << 16 - arithmetic.state_bits

    def flipped(words: Ints, top_bits: int, chance: float) -> Ints:
        flips = (rng.random((len(words), top_bits)) < chance) @ (1 << np.arange(16)[-top_bits:])
        return (words ^ flips).astype(np.int16).astype(np.int64)

    def late(node: int, lag: int) -> Ints:
        return np.pad(states[node], (lag, 0))[: len(rows)]

    states = list(rows.T.astype(np.int64) & kept)
    for source in r.delays:
        states.append(late(source, 1))
    for i, weights in enumerate(r.weights):
        operands = np.column_stack(list(map(late, r.sources[i], r.lags[i])))
        if isinstance(arithmetic, Fixed):
            means = flipped(operands @ weights // arithmetic.weight_unit & kept, bits, rate)
        else:
            data_numbers, weight_numbers = random_numbers(bits)
            levels = np.where(weights < 0, ~operands, operands) + ONE >> 16 - bits
            shares = slots(np.abs(weights) * (2**bits // arithmetic.weight_unit), weight_numbers)
            stream = weighted_mux(sng(levels, data_numbers), shares)
            ones = count(stream ^ (rng.random(stream.shape) < rate)).clip(0, 2**bits - 1)
            means = flipped((ones << 16 - bits) - ONE, bits, rate * everywhere)
        table = r.tables[r.activations[i]]
        responses = np.array([activate(mean, r.gains[i], r.biases[i], table) for mean in means])
        states.append(flipped(responses & kept, arithmetic.state_bits, rate * everywhere))
    outputs = np.column_stack(states) @ readout.weights.T + readout.biases >> readout.shifts
    predicted = design.decode(outputs.clip(-ONE, ONE - 1))[:, 0]
    assert rate or np.array_equal(predicted, design.predict(X)[:, 0])
    return unseen_error(predicted, Y)


def engines(design: Design) -> Iterator[Engine[Any]]:
    """The engine that a design was trained for, with its fewest lanes and with its most."""
    counts = design.engine_for().lane_counts()
    return (design.engine_for(lanes=lanes) for lanes in sorted({counts[0], counts[-1]}))


def main() -> None:
    designs = {pair: cheapest(*pair) for pair in product(PRECISIONS, ("serial", "parallel"))}
    header(["Arithmetic", "Bits that flip", *(f"{rate:g}" for rate in FLIP_RATES)])
    for kind, everywhere in product(PRECISIONS, (False, True)):
        errors = (with_flips(designs[kind, "parallel"], rate, everywhere) for rate in FLIP_RATES)
        row(kind, "All words" if everywhere else "The mean", *(f"{e:.2g}" for e in errors))
    sizes = ["LUTs", "Flip-flops", "RAMs", "NAND gates", "Their flip-flops"]
    header(["Arithmetic", "Engine", "Neurons", "NMSE", "Lanes", "Clocks a row", *sizes])
    for (_, name), design in designs.items():
        r, error = design.core.reservoir, unseen_error(design.predict(X)[:, 0], Y)
        for engine in engines(design):
            figures = (engine.lanes, engine.rough_clocks(), *synthesised(engine))
            row(r.arithmetic, name, r.neurons, f"{error:.2g}", *(f"{n:,}" for n in figures))


if __name__ == "__main__":
    main()
