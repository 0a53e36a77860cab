"""What every kind of design tells the tools about itself."""

import hashlib
import json
from typing import Any, Self

import numpy as np

from bitpond.model.base.spec import Ints, Spec, check_choice
from bitpond.model.engines.footprint import Footprint
from bitpond.model.engines.memory import WORD_BITS, Region

from .ports import Backend, Ports

ID_BYTES = 8
USUAL_LANES = 256


class Core(Spec):
    """The integer machine that a chip runs. Simulators, the link and the boards see only this."""

    @property
    def ports(self) -> Ports:
        """The words that go in and come out."""
        raise NotImplementedError

    @property
    def target_words(self) -> int:
        """How many of a row's first words are targets to learn from, not inputs."""
        return 0

    @property
    def input_states(self) -> int:
        """How many of the first states only repeat the inputs."""
        return 0

    def regions(self) -> dict[str, Region]:
        """The contents of the chip's RAM, which the host can read and replace."""
        raise NotImplementedError

    def structure(self) -> dict[str, Any]:
        """Whatever else is fixed in the chip's logic."""
        raise NotImplementedError

    def model(self) -> Backend:
        """The bit-exact model, fresh from reset."""
        raise NotImplementedError

    def with_learnt(self, regions: dict[str, dict[str, Ints]]) -> Self:
        """This core with the fields of its plastic regions, as read from a chip."""
        raise NotImplementedError

    def lane_counts(self) -> list[int]:
        """The degrees of parallelism that the hardware can be built with, in rising order."""
        return [1]

    def usual_lanes(self) -> int:
        """What is exported and simulated unless the user says otherwise."""
        return max(count for count in self.lane_counts() if count <= USUAL_LANES)

    def lanes(self, wanted: int | None) -> int:
        """A checked number of lanes, or the usual one."""
        if wanted is None:
            return self.usual_lanes()
        check_choice("for this design, the number of lanes", wanted, self.lane_counts())
        return wanted

    def rough_clocks(self, lanes: int | None = None) -> int:
        """About how many clocks a row takes, for budgets and time-outs."""
        raise NotImplementedError

    def footprint(self, lanes: int) -> Footprint:
        """About what the hardware takes. Here, its regions; each kind adds the rest."""
        columns = (
            (min(WORD_BITS, left), region.rows)
            for region in self.regions().values()
            for left in range(sum(region.widths.values()), 0, -WORD_BITS)
        )
        return Footprint(memories=tuple(columns))

    def slowest_row(self) -> int:
        """More clocks than any build of this core can spend on one row."""
        return 2 * self.rough_clocks(1)

    def typical_rows(self) -> Ints:
        """Three or more rows to count clocks on, which matters where the time depends on them."""
        return np.zeros((3, self.ports.input_words), np.int32)

    def saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        """For each input row, whether the chip has to clip it although it fits the port."""
        return np.zeros(len(rows), bool)

    def state_name(self, index: int) -> str:
        """What to call one of the states in a message."""
        return f"state {index}"

    def shape_id(self) -> bytes:
        """Equal for cores that differ only in RAM contents, and so can share a bitstream."""
        layout = {name: [region.rows, region.widths] for name, region in self.regions().items()}
        shape = json.dumps([vars(self.ports), layout, self.structure()], sort_keys=True)
        return hashlib.sha256(shape.encode()).digest()[:ID_BYTES]

    def design_id(self) -> str:
        """A fingerprint of shape and contents together."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[: 2 * ID_BYTES]
