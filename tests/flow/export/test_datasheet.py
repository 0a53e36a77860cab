"""Each kind of core, driven at its pins by a user who has nothing but its data sheet."""

import math
import re
import warnings

import numpy as np
import pytest
from designs import CORES, design_of, verilog_of

from bitpond.flow.export.datasheet import datasheet
from bitpond.model import Cochlea, engine_of
from bitpond.sim.bench import Clocks
from bitpond.sim.compiler.circuit import Circuit

QUICK = ("classifier", "learner", "delay", "conditioned")


class User:
    def __init__(self, sheet, verilog):
        self.sheet = sheet
        widths = {row[0].strip("`"): int(row[2]) for row in self.table("Ports")}
        self.driven = ["s_axis_tvalid", "s_axis_tdata", "s_axis_tuser", "m_axis_tready", "rst"]
        watched = ["s_axis_tready", "m_axis_tvalid", "m_axis_tdata", "m_axis_tlast"]
        self.circuit = Circuit(verilog, self.driven, watched)
        assert widths == self.circuit.widths

    def table(self, section):
        text = self.sheet.split(f"## {section}\n")[1].split("\n## ")[0]
        lines = [line[1:-1].split("|") for line in text.splitlines() if line.startswith("|")]
        return [[cell.strip() for cell in line] for line in lines[2:]]

    def numbers(self, pattern):
        found = re.search(pattern.replace("#", r"(-?[\d,]*\d)"), " ".join(self.sheet.split()))
        return found and [int(number.replace(",", "")) for number in found.groups()]

    def mark(self, occasion):
        return sum(int(value) for value, when, _ in self.table("Marks") if occasion in when)

    def transfers(self, columns):
        """For one sequence, given as named columns."""
        low, high = self.numbers(r"saturated to #\.\.#")
        count, words = len(next(iter(columns.values()))), []
        for _, name, offset, step, *_ in self.table("Inputs"):
            late = name.startswith("last row's ")
            values = np.roll(columns[name.removeprefix("last row's ")], int(late))
            words.append(np.rint((values - float(offset)) / float(step)).clip(low, high))
        marks = [0] * count
        (segments,) = self.numbers("A sequence has # segment") or [1]
        for k in range(1, segments):
            marks[math.ceil(count * k / segments) - 1] = self.mark("last row of a segment")
        marks[-1] = self.mark("last row of a sequence")
        whole = self.numbers(r"A whole row of # word\(s\) of # bits, word 0 lowest")
        for row, mark in zip(np.array(words, int).T.tolist(), marks, strict=True):
            if whole:
                row = [sum(word % (1 << whole[1]) << n * whole[1] for n, word in enumerate(row))]
            yield from ((word, mark) for word in row)

    def output_rows(self, sequences):
        waiting = [transfer for columns in sequences for transfer in self.transfers(columns)]
        rows, quiet = [[]], 0
        while waiting or quiet < 5000:
            self.circuit.pins[:5] = [bool(waiting), *(waiting or [(0, 0)])[0], 1, 0]
            self.circuit.step()
            ready, valid, word, last = self.circuit.pins[5:].tolist()
            waiting, quiet = waiting[bool(ready) :], 0 if valid else quiet + 1
            if valid:
                rows[-1].append(word)
                rows += [[]] * bool(last)
        return np.array(rows[:-1])

    def answers(self, sequences):
        words, outputs = self.output_rows(sequences), self.table("Outputs")
        if every := self.numbers("An answer follows every # input rows"):
            lengths, latest = [len(next(iter(s.values()))) for s in sequences], []
            for count in lengths:
                first = latest[-1] + 1 if latest else 0
                latest += [first + max(0, row // every[0] - 1) for row in range(1, count)]
                latest += [first + (count - 1) // every[0]]
            words = words[latest]
        if winner := self.numbers("Word #, the last, is the number of the first class"):
            return np.array([dict(outputs)[str(n)] for n in words[:, winner[0]]])
        assert "value = offset + step * word" in self.sheet
        offsets, steps, least, greatest = np.array([row[2:] for row in outputs], float).T
        values = offsets + steps * words
        assert ((least - steps < values) & (values < greatest + steps)).all()
        return values


def sheet_of(design):
    return datasheet(design, engine_of(design.core), "bitpond_core", Clocks(1, 1), 1)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK))
        for name in CORES
        if name != "spotter"
    ],
)
def test_a_core_driven_from_its_sheet_gives_what_predict_does(name):
    rng, design = np.random.default_rng(0), design_of(CORES[name]())
    inputs, outputs = (
        [c.replace(offset=rng.normal(), step=rng.uniform(1, 2) / 4096) for c in side]
        for side in (design.inputs, design.outputs)
    )
    design = design.replace(inputs=inputs, outputs=outputs)
    user = User(sheet_of(design), verilog_of(name))
    spans = {row[1].split()[-1]: np.array(row[4:], float) for row in user.table("Inputs")}
    sequences = [
        {name: rng.uniform(*span.clip(-20, 20), length) for name, span in spans.items()}
        for length in (7, 1, 12, 2, 9, 5, 6, 3)
    ]
    x, y = (
        [np.column_stack([s[c.name] for c in side]) for s in sequences] if side else None
        for side in (inputs, outputs[: design.core.target_words])
    )
    with warnings.catch_warnings(action="ignore"):  # random designs saturate
        expected = design.predict(x, targets=y)
    assert len(np.unique(expected)) > 1
    assert np.array_equal(user.answers(sequences), expected)


@pytest.mark.slow
def test_a_spotter_driven_from_its_sheet_reports_the_same_words_and_times():
    design, rng = design_of(CORES["spotter"]()), np.random.default_rng(0)
    user = User(sheet_of(design), verilog_of("spotter"))
    sound = rng.uniform(-1, 1, 3000) * np.resize([1e-3, 1e-3, 0.1, 1e-3, 0.9], 30).repeat(100)
    (copies,), (hop,) = user.numbers("# copies of its last"), user.numbers("of every # samples")
    (last,), (none,) = user.numbers("Word #, the last"), user.numbers("It is #, which means no")
    labels = dict(user.table("Outputs"))
    rows = user.output_rows([{"in0": np.pad(sound, (0, copies), "edge")}])
    found = [
        (0, labels[str(row[last])], hop * (n + 1), hop * (n - row[0]), hop * (n + 1 - row[1]))
        for n, row in enumerate(rows)
        if row[last] != none
    ]
    assert found == design.words(sound) != []


def test_a_sheet_has_the_cost_the_limits_and_the_front_end():
    design = design_of(CORES["delay"]()).replace(front_end=Cochlea(channels=3))
    sheet = sheet_of(design)
    for fact in ("logic cells", "keep_hierarchy", "at most 64 rows", "Hann window of 25"):
        assert fact in sheet
    assert "Tie" not in sheet
