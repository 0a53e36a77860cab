"""Each stage before the reservoir, alone and under stalls, against its reference."""

import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

from bitpond.hdl.stages.anchors import AnchorsHardware
from bitpond.hdl.stages.differencing import DifferencingHardware
from bitpond.hdl.stages.envelopes import EnvelopesHardware
from bitpond.hdl.stages.feedback import FreeRunHardware, OutputFeedbackHardware
from bitpond.model import Mark
from bitpond.model.stages import reference
from bitpond.model.stages.spec import Anchors, Differencing, Envelopes, FreeRun, OutputFeedback

RNG = np.random.default_rng(0)
ROWS, OUTPUTS = RNG.integers(-(2**15), 2**15, (12, 3)), RNG.integers(-(2**16), 2**16, (12, 2))
ROWS[3], ROWS[4], ROWS[5] = -(2**15), 0, (3, -4, 2**15 - 1)
MARKS = np.resize([0, Mark.FEED_BACK, 0, 0, Mark.END_SEQUENCE, Mark.FEED_BACK, 0], 12)
LAST_OUTPUTS = np.vstack([[0, 0], (OUTPUTS * (MARKS != Mark.END_SEQUENCE)[:, None])[:-1]])


def rows_through(stage, after_row=lambda ctx, t: None):
    rng, found = np.random.default_rng(1), []

    async def bench(ctx):
        for t, (row, mark) in enumerate(zip(ROWS.tolist(), MARKS.tolist(), strict=True)):
            for port, word in zip(stage.outputs, LAST_OUTPUTS[t].tolist(), strict=True):
                ctx.set(port, word)
            flags = {
                "feed_back": mark == Mark.FEED_BACK,
                "ends_sequence": mark == Mark.END_SEQUENCE,
            }
            c, given = 0, []
            while not (given and given[-1].last):
                ctx.set(stage.i.p, {"data": row[c % 3], "channel": c % 3, "last": c == 2} | flags)
                ctx.set(stage.i.valid, c < 3 and rng.random() < 0.7)
                ctx.set(stage.o.ready, rng.random() < 0.7)
                c += ctx.get(stage.i.valid & stage.i.ready)
                given += [ctx.get(stage.o.p)] * ctx.get(stage.o.valid & stage.o.ready)
                await ctx.tick()
            assert given[-1].ends_sequence == flags["ends_sequence"]
            found.append([word.data for word in given])
            after_row(ctx, t)

    top = Module()
    top.domains.sync, top.submodules.stage = ClockDomain("sync"), stage
    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run_until(2e-3)
    return found


@pytest.mark.parametrize(
    ("component", "spec"),
    [
        (FreeRunHardware, FreeRun((1, -1, 0))),
        (DifferencingHardware, Differencing((0, 2))),
        (DifferencingHardware, Differencing(())),
        (EnvelopesHardware, Envelopes(((0, 1), (2, 1)))),
        (OutputFeedbackHardware, OutputFeedback((1, 0))),
    ],
)
def test_a_stage_gives_what_its_reference_does(component, spec):
    wanted = reference.before([spec], ROWS, MARKS, OUTPUTS)
    assert rows_through(component(spec, 32, 3, 2)) == wanted.tolist()


def test_anchors_hold_their_inputs():
    stage, offsets = AnchorsHardware(spec := Anchors((2, -1)), 32, 3, 2), []

    def read(ctx, t):
        for m in range(2):
            ctx.set(stage.output, m)
            offsets.append(ctx.get(stage.offset))

    assert rows_through(stage, read) == ROWS.tolist()
    assert offsets == reference.anchor_words(spec, ROWS).ravel().tolist()
