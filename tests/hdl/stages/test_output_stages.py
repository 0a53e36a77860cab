"""Pooling and arg-max, alone, against their references."""

import numpy as np
import pytest
from amaranth import signed
from amaranth.sim import Simulator

from bitpond.hdl.stages.argmax import ArgMaxHardware
from bitpond.hdl.stages.pooling import PoolingHardware
from bitpond.model.stages import reference
from bitpond.model.stages.spec import ArgMax, Pooling


def simulate(stage, bench):
    simulator = Simulator(stage)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_pooling_sums_each_segment_up_to_its_limit():
    stage, rng = PoolingHardware(spec := Pooling(1, 2), 5), np.random.default_rng(0)

    async def bench(ctx):
        for length in (3, 6, 1):
            states, sums = rng.integers(-(2**15), 2**15, (length, 5)), []
            for row in states.tolist():
                for state in row:
                    ctx.set(stage.i.data, state >> 4)
                    ctx.set(stage.i.valid, 1)
                    await ctx.tick()
                ctx.set(stage.i.valid, 0)
                await ctx.tick().repeat(4)
            ctx.set(stage.scan, 1)
            for _ in range(6):
                await ctx.tick()
                sums.append(ctx.get(stage.o.data))
            ctx.set(stage.scan, 0)
            assert [sums] == reference.pooled(spec, states, np.zeros(length, int)).tolist()

    simulate(stage, bench)


@pytest.mark.parametrize("slow", [False, True])
def test_arg_max_names_the_first_best(slow):
    stage = ArgMaxHardware(ArgMax(5), signed(4), slow=slow)
    rows = reference.with_winner(np.random.default_rng(0).integers(-3, 3, (20, 5))).tolist()

    async def bench(ctx):
        for *scores, winner in rows:
            for score in scores:
                ctx.set(stage.early, score)
                ctx.set(stage.i.data, score)
                for valid in range(not slow, 2):
                    ctx.set(stage.i.valid, valid)
                    await ctx.tick()
            assert (ctx.get(stage.winner), ctx.get(stage.best)) == (winner, max(scores))

    simulate(stage, bench)
