"""The serial engine: one datapath, through which a reservoir's nodes pass in turn."""

from typing import Any, TypeVar

import numpy as np

from bitpond.model.base.spec import Ints
from bitpond.model.core.classifier import SequenceRegressor
from bitpond.model.core.forecaster import Forecaster
from bitpond.model.core.pooled import Pooled
from bitpond.model.core.reservoir_core import ReservoirCore
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import Fixed, Stochastic
from bitpond.model.readout.spec import BIAS_FEATURES, RESIDUE_BITS, SHIFT_BITS, WEIGHT_BITS
from bitpond.model.stages.spec import NONE

from .engine import Engine
from .footprint import Footprint
from .loop import loop_footprint
from .memory import Region
from .network import (
    DRAIN_CLOCKS,
    History,
    extra_clocks,
    most_lanes,
    network_footprint,
    network_regions,
)

ENVELOPE_CLOCKS = 38

SomeCore = TypeVar("SomeCore", bound=ReservoirCore)


class Serial(Engine[SomeCore]):
    """Its lanes are stream bits per clock. A network's wiring and weights are in RAM."""

    @property
    def _streams(self) -> Stochastic | None:
        arithmetic = self.core.network and self.core.network.arithmetic
        return arithmetic if isinstance(arithmetic, Stochastic) else None

    @property
    def passes(self) -> int:
        """How many times a row's states go by, one in each clock."""
        return 1

    def lane_counts(self) -> list[int]:
        most = most_lanes(self._streams) if self._streams else 1
        return [1 << n for n in range(most.bit_length())]

    def regions(self) -> dict[str, Region]:
        return network_regions(self.core.network) if self.core.network else {}

    def structure(self) -> dict[str, Any]:
        if r := self.core.network:
            return r.model_dump(include={"arithmetic"}) | History(r).structure()
        return self.core.reservoir.model_dump()

    def rough_clocks(self) -> int:
        nodes = self.core.reservoir.nodes
        per_neuron = self._streams.length // self.lanes if self._streams else 1
        extra = extra_clocks(self.core.network) if self.core.network else 0
        return nodes * (per_neuron - 1) + (nodes + DRAIN_CLOCKS) * self.passes + extra

    def history_clocks(self) -> int:
        return History(self.core.network).words if self.core.network else 0

    def slowest_row(self) -> int:
        scans = (self.core.reservoir.nodes + DRAIN_CLOCKS) * self.ports.output_words
        return super().slowest_row() + 2 * scans + self.history_clocks()

    def footprint(self) -> Footprint:
        r = self.core.reservoir
        own = loop_footprint(r, 1) if isinstance(r, DelayLoop) else network_footprint(r, self.lanes)
        return super().footprint() + own


class SerialForecaster(Serial[Forecaster]):
    """The readout is in RAM too: each output's weights and bias in a run."""

    @property
    def passes(self) -> int:
        core = self.core
        return core.outputs + bool(core.gate.nodes) + max(core.target_words, bool(core.stdp))

    def rough_clocks(self) -> int:
        core = self.core
        waiting = 6 + int(core.readout.shifts.max()) if core.output_feedback else 0
        return super().rough_clocks() + ENVELOPE_CLOCKS * len(core.envelopes) + waiting

    def regions(self) -> dict[str, Region]:
        core, readout, regions = self.core, self.core.readout, super().regions()
        rows = np.column_stack([readout.weights, *np.divmod(readout.biases, BIAS_FEATURES[0])])
        fields = {"weight": (WEIGHT_BITS, rows.ravel())}
        if core.lms:
            fields["residue"] = (RESIDUE_BITS, np.pad(core.lms.residues, ((0, 0), (0, 1))).ravel())
        if core.stdp:
            regions["weights"] = Region(regions["weights"].fields, plastic=True)
        return regions | {
            "readout": Region(fields, plastic=bool(core.lms)),
            "shifts": Region({"shift": (SHIFT_BITS, readout.shifts)}),
        }

    def structure(self) -> dict[str, Any]:
        return super().structure() | self.core.model_dump(
            exclude={"reservoir": True, "readout": True, "lms": {"residues"}}
        )

    def with_learnt(self, regions: dict[str, dict[str, Ints]]) -> Forecaster:
        core, nodes, changes = self.core, self.core.reservoir.nodes, dict[str, Any]()
        if core.stdp and (r := core.network):
            fields, synapses = regions["weights"], range(r.fan_in)
            ends = np.column_stack([fields[f"end{k}"] for k in synapses[:-1]])
            sizes = np.diff(ends, prepend=0, append=r.arithmetic.weight_unit)
            signs = 1 - 2 * np.column_stack([fields[f"negative{k}"] for k in synapses])
            changes["reservoir"] = r.replace(weights=(sizes * signs)[len(r.delays) :])
        if core.lms:
            words, residues = (v.reshape(core.outputs, -1) for v in regions["readout"].values())
            words = words.astype(np.int16)
            biases = words[:, nodes:] @ np.array(BIAS_FEATURES)
            changes["readout"] = core.readout.replace(weights=words[:, :nodes], biases=biases)
            changes["lms"] = core.lms.replace(residues=residues[:, :-1])
        return core.replace(**changes)

    def footprint(self) -> Footprint:
        core = self.core
        kept = (
            {*core.differenced, *core.anchors} - {NONE},
            {*core.feedback, *core.output_feedback} - {NONE},
        )
        cells = 200 + 1.5 * core.word_bits * sum(map(len, kept)) + 15 * (core.word_bits - 16)
        cells += 50 * len(core.gate.nodes) + 280 * bool(core.lms) + 480 * bool(core.stdp)
        cells += 250 * bool(core.envelopes) + 40 * len(core.envelopes)
        activity = ((5, core.reservoir.nodes),) * 3 * bool(core.stdp)
        return super().footprint() + Footprint(cells, 1 + bool(core.lms), activity)


class SerialPooled(Serial[Pooled]):
    """The weights of the pooled states are in RAM too."""

    @property
    def passes(self) -> int:
        every = self.ports.rows_per_output
        return 1 if isinstance(every, str) else 1 + -(-self.core.scores // every)

    def slowest_row(self) -> int:
        return super().slowest_row() + 4 * self.core.score_bits * self.core.scores

    @property
    def scores_in_logic(self) -> bool:
        """Earlier segments' scores would take four block RAMs, which fixed point cannot spare."""
        network = self.core.network
        return bool(network and isinstance(network.arithmetic, Fixed) and self.core.scores <= 16)

    def regions(self) -> dict[str, Region]:
        scores = Region({"weight": (self.core.weight_bits, self.core.weights.ravel())})
        return super().regions() | {"readout": scores}

    def structure(self) -> dict[str, Any]:
        return super().structure() | self.core.model_dump(exclude={"reservoir", "weights"})

    def footprint(self) -> Footprint:
        core = self.core
        sums = ((core.sum_bits, core.reservoir.nodes + 1),)
        own = Footprint(
            620 + 150 * isinstance(core, SequenceRegressor), 1 + (core.sum_bits > 16), sums
        )
        if core.segments > 1 and self.scores_in_logic:
            own += Footprint(1.8 * core.score_bits * core.scores)
        elif core.segments > 1:
            own += Footprint(memories=((core.score_bits, core.scores),))
        return super().footprint() + own
