import numpy as np
import pytest
from amaranth import Cat, ClockDomain, Module
from amaranth.sim import Simulator

from bitpond.hdl.bitstream import Counter, Multiplier, Sng, WeightedMux
from bitpond.hdl.lfsr import Lfsr
from bitpond.hdl.stdp.synapse import SynapseHardware
from bitpond.model import Stdp, Synapse
from bitpond.model import bitstream as sc


def trace(component, output, *inputs):
    """The output at each clock, given (signal, its values) pairs."""
    top, seen = Module(), []
    top.domains.sync = ClockDomain()
    top.submodules.component = component

    async def bench(ctx):
        for values in zip(*(values for _, values in inputs), strict=True):
            for (signal, _), value in zip(inputs, values, strict=True):
                ctx.set(signal, int(value))
            seen.append(ctx.get(output))
            await ctx.tick()

    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


@pytest.mark.parametrize("with_zero", [True, False])
@pytest.mark.parametrize("bits", [1, 2, 5, 8, 12])
def test_the_lfsr_follows_the_model_over_two_periods(bits, with_zero):
    lfsr, period = Lfsr(bits, with_zero=with_zero), sc.lfsr(bits, with_zero=with_zero).tolist()
    assert trace(lfsr, lfsr.number, (lfsr.advance, [1] * 2 * len(period))) == period * 2


@pytest.mark.parametrize(("reverse", "coarseness"), [(False, 0), (True, 0), (True, 2)])
@pytest.mark.parametrize("lanes", [1, 2, 8, 32])
def test_an_sng_compares_every_level_with_every_number(lanes, reverse, coarseness):
    sng, shared = Sng(5, lanes, reverse=reverse, coarseness=coarseness), 32 // lanes
    levels, numbers = (grid.ravel() for grid in np.mgrid[: (32 >> coarseness) + 1, :shared])
    padded = [np.pad(values, (0, sng.latency)) for values in (levels, numbers)]
    got = trace(sng, sng.stream, (sng.level, padded[0]), (sng.number, padded[1]))
    whole = np.arange(lanes) * shared + numbers[:, None]
    bits = sc.sng(levels << coarseness, sc.reverse_bits(whole, 5) if reverse else whole)
    assert got[sng.latency :] == (bits @ (1 << np.arange(lanes))).tolist()


@pytest.mark.parametrize(("bipolar", "product"), [(False, 0b1000), (True, 0b1001)])
def test_the_multiplier_is_an_and_or_an_xnor(bipolar, product):
    gate = Multiplier(4, bipolar=bipolar)
    assert trace(gate, gate.product, (gate.a, [0b1100]), (gate.b, [0b1010])) == [product]


def test_the_mux_passes_each_stream_in_its_slot():
    mux, (a, b, select) = WeightedMux(), np.random.default_rng(0).random((3, 50)) < 0.5
    inputs = (mux.streams[0], a), (mux.streams[1], b), (mux.ends[0], np.roll(select, -1))
    assert trace(mux, mux.mean, *inputs)[2:] == sc.mux_add(a, b, select)[1:-1].tolist()


@pytest.mark.parametrize("lanes", [1, 2, 4, 16, 64])
def test_the_counter_counts_from_none_to_all(lanes):
    counter, period = Counter(64, lanes), 64 // lanes
    streams = np.random.default_rng(0).random((9, 64)) < np.linspace(0, 1, 9)[:, None]
    words = [
        sum(int(bit) << n for n, bit in enumerate(word)) for word in streams.reshape(-1, lanes)
    ]
    words += [0] * counter.latency
    firsts = np.arange(len(words)) % period == 0
    got = trace(counter, counter.count, (counter.stream, words), (counter.first, firsts))
    assert got[period - 1 + counter.latency :: period] == sc.count(streams).tolist()


def test_the_synapse_follows_its_model():
    spec = Synapse(rule=Stdp(rate=0.6, window=6, depression=0.9), weight=120, low=110, high=135)
    pre, post = np.random.default_rng(0).random((2, 4000)) < 0.3
    post[:1500], post[1500:3000] = np.roll(pre, 1)[:1500], np.roll(pre, -1)[1500:3000]
    passed, weights = spec.run(pre, post)
    assert (weights.min(), weights.max()) == (110, 135)
    synapse = SynapseHardware(spec)
    got = trace(
        synapse, Cat(synapse.passed, synapse.weight), (synapse.pre, pre), (synapse.post, post)
    )
    assert got[synapse.LATENCY :] == (passed + 2 * weights)[: -synapse.LATENCY].tolist()
