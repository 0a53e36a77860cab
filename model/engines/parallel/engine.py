"""What the parallel engine tells the tools."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Ints, check_count
from bitpond.model.core.forecaster import Forecaster
from bitpond.model.engines.engine import Engine
from bitpond.model.engines.footprint import Footprint
from bitpond.model.engines.memory import address_bits
from bitpond.model.network.arithmetic import Stochastic
from bitpond.model.stages.spec import NONE

from .forecaster import Graph, forecaster_graph
from .graph import Word
from .schedule import Read, Schedule, Taps

MAX_SAMPLES_PER_CLOCK = 16
USUAL_NOISY_LANES = 8
QUEUE_SLACK = 4
"""A queue says that it is full this many rows early, since it says so late."""
BURST_DEPTH = 256


class ParallelForecaster(Engine[Forecaster]):
    """Every neuron has logic of its own, and all weights are constants in it.

    Its lanes are the stream bits that each neuron handles in a clock. With several
    `samples_per_clock`, what its `ports` call a row is so many of the core's, side by side.
    """

    name = "parallel"
    whole_rows = whole_answers = True
    has_contents = False
    burst_rows = BURST_DEPTH - 2 * QUEUE_SLACK

    def __init__(
        self, core: Forecaster, lanes: int | None = None, samples_per_clock: int = 1
    ) -> None:
        check_count("the number of samples per clock", samples_per_clock, 1, MAX_SAMPLES_PER_CLOCK)
        self.samples_per_clock = rows = samples_per_clock
        super().__init__(core, lanes)
        sizes = {name: rows * getattr(self.ports, name) for name in _SIZES_OF_PORTS}
        self.ports = replace(self.ports, **sizes)

    @staticmethod
    def runs(core: Forecaster) -> bool:
        return not (core.lms or core.stdp)

    def with_lanes(self, lanes: int) -> Self:
        return type(self)(self.core, lanes, self.samples_per_clock)

    def abreast(self, samples_per_clock: int) -> Self:
        wide = type(self)(self.core, None, samples_per_clock)
        if (period := wide.period) > 1:
            raise InputError(
                f"several samples per clock need a design without loops, and this one's take "
                f"{period} clocks: train it with --engine parallel"
            )
        return wide

    def variants(self) -> list[Engine[Any]]:
        wide = (type(self)(self.core, None, n) for n in range(2, MAX_SAMPLES_PER_CLOCK + 1))
        return [*map(self.with_lanes, self.lane_counts()), *wide]

    def lane_counts(self) -> list[int]:
        most = self._streams.length if self._streams else 1
        return [most] if self.samples_per_clock > 1 else [1 << n for n in range(most.bit_length())]

    def usual_lanes(self) -> int:
        counts = self.lane_counts()
        if len(counts) == 1:
            return counts[0]
        return USUAL_NOISY_LANES if self._streams and self._streams.noisy else super().usual_lanes()

    def structure(self) -> dict[str, Any]:
        return {self.name: [self.core.design_id(), self.lanes, self.samples_per_clock]}

    @cached_property
    def graph(self) -> Graph:
        """What is computed for each transfer."""
        return forecaster_graph(self.core, self.lanes, self.samples_per_clock)

    @cached_property
    def schedule(self) -> Schedule:
        """When it is."""
        return Schedule([*self.graph.outputs, *self.graph.states])

    @property
    def period(self) -> int:
        """The clocks from one transfer to the next."""
        return self.schedule.period

    @cached_property
    def stages(self) -> int:
        """The stage at which the outputs are ready."""
        return max(0, *map(self.schedule.ready, self.graph.outputs))

    @cached_property
    def states_stage(self) -> int:
        """The stage at which the states are shown."""
        return max(0, *map(self.schedule.ready, self.graph.states))

    @property
    def free_running(self) -> dict[int, Word]:
        """For each input that can be fed back, the last word of its output."""
        fed = enumerate(self.core.feedback if self.samples_per_clock == 1 else ())
        return {c: self.graph.outputs[m].late(1) for c, m in fed if m != NONE}

    @property
    def latency(self) -> int:
        """The clocks from a transfer in to its answer out."""
        return self.stages + 3 + bool(self.free_running)

    @property
    def queue_depth(self) -> int:
        """Room for every answer under way, so that the datapath never has to stall."""
        return 1 << address_bits(self.latency // self.period + 2 * QUEUE_SLACK)

    def taps(self, *, states: bool) -> Taps:
        """The registers for all reads, with or without those that only show the states."""
        schedule, taps = self.schedule, Taps(self.schedule)
        results = [*self.graph.outputs, *self.free_running.values()]
        reads: list[Read] = [(word, self.stages) for word in results]
        taps.add(
            [*reads, *(read for op in schedule.needed(results) for read in schedule.reads(op))]
        )
        if states:
            taps.add(read for op in schedule.ops for read in schedule.reads(op))
            taps.add((word, self.states_stage) for word in self.graph.states)
        return taps

    def rough_clocks(self) -> int:
        return self.period

    def slowest_row(self) -> int:
        neurons, length = self.core.reservoir.neurons, self._streams.length if self._streams else 0
        return 4 * (neurons + 10) * (length + 40)

    def typical_rows(self) -> Ints:
        return np.zeros((8, self.ports.input_words), np.int32)

    def memory_rows(self) -> int:
        """How many of the core's earlier rows can affect an answer, if there is no loop."""
        return (
            self.schedule.reach([*self.graph.outputs, *self.graph.states]) * self.samples_per_clock
        )

    def burst_clocks(self, rows: int) -> int:
        """What the chip counts for a burst: from its first transfer in to its last one out."""
        return (rows - 1) * self.period + self.latency + 1

    def footprint(self) -> Footprint:
        ports, ops = self.ports, self.schedule.needed(self.graph.outputs)
        datapath = sum((op.footprint() for op in ops), self.taps(states=False).footprint())
        taken, given = ports.input_words * ports.input_bits, ports.output_words * ports.output_bits
        strobes = 2 * min(self.stages, len({self.schedule.starts[op] for op in ops}) * 8)
        frame = Footprint(
            60 + given, 0, ((given, self.queue_depth),), registers=2 * taken + strobes
        )
        return datapath + frame

    def burst_footprint(self) -> Footprint:
        ports = self.ports
        widths = ports.input_words * ports.input_bits + 2, ports.output_words * ports.output_bits
        return Footprint(150 + 2 * sum(widths), memories=tuple((n, BURST_DEPTH) for n in widths))

    @property
    def _streams(self) -> Stochastic | None:
        arithmetic = self.core.network and self.core.network.arithmetic
        return arithmetic if isinstance(arithmetic, Stochastic) else None


_SIZES_OF_PORTS = ("input_words", "output_words", "states")
