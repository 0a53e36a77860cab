"""Pooling, the mean and arg-max, alone, against their references."""

from itertools import product

import numpy as np
import pytest
from amaranth import signed, unsigned
from amaranth.sim import Simulator

from bitpond.hdl.stages.argmax import ArgMaxHardware
from bitpond.hdl.stages.mean import MeanHardware
from bitpond.hdl.stages.pooling import PoolingHardware
from bitpond.model.stages import reference
from bitpond.model.stages.spec import ArgMax, Pooling, Smoothing


def simulate(stage, bench):
    simulator = Simulator(stage)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize("spec", [Pooling(1, 2), Smoothing(2), Smoothing(0)])
def test_pooling_sums_each_segment_up_to_its_limit_or_with_a_leak(spec):
    stage, rng = PoolingHardware(spec, 5), np.random.default_rng(0)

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
            ctx.set(stage.clear, 1)
            await ctx.tick()
            ctx.set(stage.clear, 0)
            if isinstance(spec, Pooling):
                assert [sums] == reference.pooled(spec, states, np.zeros(length, int)).tolist()
            else:
                assert sums == reference.smoothed(spec, states)[-1].tolist()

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


def test_the_mean_rounds_down():
    stage = MeanHardware(signed(6), unsigned(3))

    async def bench(ctx):
        ctx.set(stage.o.ready, 1)
        ctx.set(stage.i.valid, 1)
        for total, steps in product([-32, -31, -7, -1, 0, 1, 14, 31], range(1, 8)):
            ctx.set(stage.i.p, total)
            ctx.set(stage.steps, steps)
            assert await ctx.tick().sample(stage.o.p).until(stage.o.valid) == (total // steps,)

    simulate(stage, bench)
