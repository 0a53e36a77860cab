"""The two datapaths that form a neuron's weighted mean."""

from typing import Any

from amaranth import Cat, Module, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from bitpond.model import Fixed, Stochastic
from bitpond.model.arithmetic import Arithmetic

from .bitstream import Counter, Sng, WeightedMux
from .lfsr import shared_number
from .pipeline import MULTIPLY_LATENCY, multiply, narrowed, staged


class Mean(wiring.Component):
    """A weighted mean of signed operands, one neuron every `period` clocks.

    A neuron's `weights` are held for its period, with `first` high in the first clock. Its
    `operands` come a clock later, and its `mean` `latency` clocks after the last of those.
    """

    weights: Any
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
                "first": In(1),
                "operands": In(signed(bits)).array(fan_in),
                "mean": Out(signed(bits)),
            }
        )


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
        latency = self._data[0].latency + 1 + self._counter.latency
        super().__init__(bits, fan_in, weights, arithmetic.length // lanes, latency)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.counter = counter = self._counter
        m.submodules.mux = mux = WeightedMux(len(self._data), len(counter.stream))
        number = shared_number(m, self.period)
        for k, sng in enumerate(self._ends):
            m.submodules[f"weight_sng{k}"] = sng
            m.d.comb += [sng.level.eq(self.weights[f"end{k}"]), sng.number.eq(number)]
            m.d.comb += mux.ends[k].eq(sng.stream)
        number = staged(m, number)
        for k, (sng, operand) in enumerate(zip(self._data, self.operands, strict=True)):
            m.submodules[f"data_sng{k}"] = sng
            negative = staged(m, self.weights[f"negative{k}"])
            level = Cat(operand[:-1], ~operand[-1]) ^ negative.replicate(len(operand))
            m.d.comb += [sng.level.eq(level), sng.number.eq(number), mux.streams[k].eq(sng.stream)]
        top = len(self.mean) - 1  # no level is above the largest number, so the count fits too
        m.d.comb += [
            counter.stream.eq(mux.mean),
            counter.first.eq(staged(m, self.first, 1 + self.latency - counter.latency)),
            self.mean.eq(Cat(counter.count[:top], ~counter.count[top])),
        ]
        return m


class FixedMean(Mean):
    """A multiplier for each synapse, and a tree of adders: one neuron per clock."""

    def __init__(self, arithmetic: Fixed, fan_in: int, weights: data.StructLayout) -> None:
        latency = MULTIPLY_LATENCY + (fan_in - 1).bit_length()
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
        m.d.comb += self.mean.eq(terms[0] >> width - 1)
        return m


def mean_datapath(
    arithmetic: Arithmetic, fan_in: int, weights: data.StructLayout, lanes: int
) -> Mean:
    """The datapath for an arithmetic."""
    if isinstance(arithmetic, Stochastic):
        return StochasticMean(arithmetic, fan_in, weights, lanes)
    return FixedMean(arithmetic, fan_in, weights)
