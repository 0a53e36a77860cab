"""The control block as a bus port would use it: asked at any time, whatever the streams do."""

import numpy as np
from amaranth.sim import Simulator
from designs import random_dense

from bitpond.hdl import hardware
from bitpond.hdl.control import Control
from bitpond.model import engine_of
from bitpond.model.protocol import IDENTITY, IDENTITY_COLUMN, VERSION

CORE = random_dense(0, (2, 3))


async def access(ctx, port, column, row, word=None):
    for name, level in {"column": column, "row": row, "write": word is not None}.items():
        ctx.set(getattr(port, name), level)
    ctx.set(port.w_data, word or 0)
    ctx.set(port.request, 1)
    (read,) = await ctx.tick().sample(port.r_data).until(port.done)
    ctx.set(port.request, 0)
    await ctx.tick()
    return read


def simulate(control, *benches):
    simulator = Simulator(control)
    simulator.add_clock(1e-8)
    for bench in benches:
        simulator.add_testbench(bench)
    simulator.run_until(3000e-8)


def test_the_identity_and_a_write_that_is_read_back():
    control, found = Control(hardware(CORE), 10), []

    async def host(ctx):
        await access(ctx, control.access, 1, 4, 9)
        for column, rows in [(IDENTITY_COLUMN, IDENTITY.size // 2), (1, 6)]:
            found.append([await access(ctx, control.access, column, n) for n in range(rows)])

    simulate(control, host)
    identity = IDENTITY.unpack(np.array(found[0], "<u2").tobytes())
    assert identity == (VERSION, 10, engine_of(CORE).shape_id())
    assert found[1] == [*CORE.weights.flat[:4], 9, CORE.weights.flat[5]]


def test_rows_and_accesses_at_once_do_not_disturb_each_other():
    control, rng = Control(hardware(CORE), 10), np.random.default_rng(0)
    rows, outputs, reads = rng.integers(0, 17, (12, 3)), [], []

    async def source(ctx):
        for word in rows.flat:
            await ctx.tick().repeat(int(rng.integers(1, 90)))
            ctx.set(control.i.p.data, int(word))
            ctx.set(control.i.valid, 1)
            await ctx.tick().until(control.i.ready)
            ctx.set(control.i.valid, 0)

    async def sink(ctx):
        ctx.set(control.o.ready, 1)
        while len(outputs) < 2 * len(rows):
            outputs.extend(await ctx.tick().sample(control.o.p.data).until(control.o.valid))

    async def host(ctx):
        while len(outputs) < 2 * len(rows):
            reads.append(await access(ctx, control.access, 1, len(reads) % 6))

    simulate(control, source, sink, host)
    assert outputs == CORE.model().run(rows).outputs.ravel().tolist()
    assert len(reads) > 30
    assert reads == np.resize(CORE.weights, len(reads)).tolist()
