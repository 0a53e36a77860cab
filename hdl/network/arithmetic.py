"""The two datapaths that form a neuron's weighted mean."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.hdl.base.pipeline import MULTIPLY_LATENCY, history, multiply, narrowed, staged
from bitpond.hdl.bitstream import Counter, Sng, WeightedMux
from bitpond.hdl.lfsr import UnrolledLfsr, shared_number
from bitpond.model import Fixed, Stochastic
from bitpond.model.network.arithmetic import NOISE_LFSRS, Arithmetic


class Mean(wiring.Component):
    """A weighted mean of signed operands, one neuron every `period` clocks.

    A neuron's `weights` are held for its period, with `first` high in the first clock. Its
    `operands` come a clock later, and its `mean` `latency` clocks after the last of those.
    `active` is high while weights are held, and `restart` before a sequence.
    """

    weights: Any
    active: Signal
    restart: Signal
    first: Signal
    operands: list[Signal]
    mean: Signal

    def __init__(
        self, bits: int, fan_in: int, weights: data.StructLayout, period: int, latency: int
    ) -> None:
        self.period, self.latency = period, latency
        super().__init__(
            {
                "weights": In(weights),
                "active": In(1),
                "restart": In(1),
                "first": In(1),
                "operands": In(signed(bits)).array(fan_in),
                "mean": Out(signed(bits)),
            }
        )

    def level(self, m: Module, k: int) -> Value:
        """An operand as the level of a bipolar stream, inverted if its weight is negative."""
        operand, negative = self.operands[k], staged(m, self.weights[f"negative{k}"])
        return _top_inverted(operand) ^ negative.replicate(len(operand))


def _top_inverted(value: Value) -> Value:
    """Two's complement as offset binary, and back."""
    return Cat(value[:-1], ~value[-1])


class StochasticMean(Mean):
    """LFSR comparison, AND with the weights' slots, and counting: `lanes` stream bits per clock."""

    def __init__(
        self, arithmetic: Stochastic, fan_in: int, weights: data.StructLayout, lanes: int
    ) -> None:
        bits = arithmetic.operand_bits
        coarseness = bits - arithmetic.weight_bits
        self._data = [Sng(bits, lanes) for _ in range(fan_in)]
        self._ends = [Sng(bits, lanes, reverse=True, coarseness=coarseness) for _ in self._data[1:]]
        self._counter = Counter(arithmetic.length, lanes)
        self._lead = 2 * ("product" in weights.members)  # a factor needs time to become a slot
        latency = self._data[0].latency + 1 + self._counter.latency + 2 * self._lead
        super().__init__(bits, fan_in, weights, arithmetic.length // lanes, latency)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.counter = counter = self._counter
        m.submodules.mux = mux = WeightedMux(len(self._data), len(counter.stream))
        number, lead = shared_number(m, self.period), self._lead
        ends = [self.weights[f"end{k}"] for k in range(len(self._ends))]
        levels = [self.level(m, k) for k in range(len(self._data))]
        # No level is above the largest number, so the count never needs its top bit.
        ones = self._with_products(m, ends, levels) if lead else counter.count[:-1]
        for k, sng in enumerate(self._ends):
            m.submodules[f"weight_sng{k}"] = sng
            m.d.comb += [sng.level.eq(ends[k]), sng.number.eq(number)]
            m.d.comb += mux.ends[k].eq(sng.stream)
        number = staged(m, number)
        for k, sng in enumerate(self._data):
            m.submodules[f"data_sng{k}"] = sng
            m.d.comb += [sng.level.eq(levels[k]), sng.number.eq(number)]
            m.d.comb += mux.streams[k].eq(sng.stream)
        m.d.comb += [
            counter.stream.eq(mux.mean),
            counter.first.eq(staged(m, self.first, 1 + self.latency - counter.latency - lead)),
            self.mean.eq(_top_inverted(ones)),
        ]
        return m

    def _with_products(self, m: Module, ends: list[Value], levels: list[Value]) -> Value:
        """Delay the ends and the levels, and return the count with products put right.

        A product's factor a takes the place of its first slot, which passes nothing. The counter
        then sees (not a) AND b, and the XNOR has L - a + b ones less twice that.
        """
        product, bits = staged(m, self.weights.product), len(self.mean)
        coarse = bits + 1 - len(ends[0])
        factor = (levels[0][coarse:] + (levels[0][coarse - 1] if coarse else 0))[: len(ends[0])]
        ends[:] = [staged(m, end) for end in ends]
        ends[0], levels[0] = Mux(product, factor, ends[0]), Mux(product, 0, levels[0])
        ends[:], levels[:] = ([staged(m, value) for value in side] for side in (ends, levels))
        base = staged(m, (levels[1] - ends[0].shift_left(coarse) + (1 << bits))[: bits + 1])
        levels[:] = [staged(m, level) for level in levels]
        counted, product = self._counter.count, staged(m, product, self.latency - 2)
        xnor = (staged(m, base, self.latency - 4) - counted.shift_left(1))[: bits + 1]
        ones = staged(m, Mux(product, xnor, counted))
        return staged(m, ones[:-1] | ones[-1].replicate(bits))


class NoisyMean(Mean):
    """The same with two free-running LFSRs, and so with comparators of its own for every lane."""

    def __init__(
        self, arithmetic: Stochastic, fan_in: int, weights: data.StructLayout, lanes: int
    ) -> None:
        self._weight_bits = arithmetic.weight_bits
        self._counter = Counter(arithmetic.length, lanes)
        period, latency = arithmetic.length // lanes, 4 + self._counter.latency
        super().__init__(arithmetic.operand_bits, fan_in, weights, period, latency)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.counter = counter = self._counter
        lanes, bits = len(counter.stream), len(self.mean)
        m.submodules.mux = mux = WeightedMux(len(self.operands), lanes)
        for_data, for_weights = (UnrolledLfsr(*lfsr, lanes, bits) for lfsr in NOISE_LFSRS)
        for name, lfsr, delay in [("data_lfsr", for_data, 2), ("weight_lfsr", for_weights, 1)]:
            m.submodules[name] = ResetInserter(self.restart)(lfsr)
            m.d.comb += lfsr.advance.eq(history(m, self.active, delay)[-1])
        for k, stream in enumerate(mux.ends):
            end = staged(m, self.weights[f"end{k}"])
            m.d.sync += stream.eq(Cat(n[-self._weight_bits :] < end for n in for_weights.numbers))
        for k, stream in enumerate(mux.streams):
            level = staged(m, self.level(m, k))
            m.d.sync += stream.eq(Cat(number < level for number in for_data.numbers))
        m.d.comb += [counter.stream.eq(mux.mean), counter.first.eq(staged(m, self.first, 4))]
        m.d.sync += self.mean.eq(_top_inverted(Mux(counter.count[-1], -1, counter.count)[:bits]))
        return m


class FixedMean(Mean):
    """A multiplier for each synapse, a tree of adders, and one for products: a neuron a clock."""

    def __init__(self, arithmetic: Fixed, fan_in: int, weights: data.StructLayout) -> None:
        self._mixing = MULTIPLY_LATENCY + (fan_in - 1).bit_length()
        latency = self._mixing + (MULTIPLY_LATENCY + 1) * ("product" in weights.members)
        super().__init__(arithmetic.width, fan_in, weights, 1, latency)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.mean)
        terms = []
        for k, operand in enumerate(self.operands):
            weight = staged(m, self.weights[f"weight{k}"].as_signed())
            terms.append(multiply(m, f"synapse{k}", weight, operand))
        while len(terms) > 1:
            pairs = [terms[n : n + 2] for n in range(0, len(terms), 2)]
            terms = [staged(m, narrowed(sum(pair[1:], pair[0]), 2 * width - 1)) for pair in pairs]
        mean = narrowed(terms[0] >> width - 1, width)
        if self.latency > self._mixing:
            factor = staged(m, self.operands[0], self._mixing)
            product = multiply(m, "product", factor, mean) >> width - 1
            chosen = staged(m, self.weights.product, self.latency)
            mean = staged(m, Mux(chosen, product, staged(m, mean, MULTIPLY_LATENCY))[:width])
        m.d.comb += self.mean.eq(mean)
        return m


def mean_datapath(
    arithmetic: Arithmetic, fan_in: int, weights: data.StructLayout, lanes: int
) -> Mean:
    """The datapath for an arithmetic."""
    if isinstance(arithmetic, Stochastic):
        datapath = NoisyMean if arithmetic.noisy else StochasticMean
        return datapath(arithmetic, fan_in, weights, lanes)
    return FixedMean(arithmetic, fan_in, weights)
