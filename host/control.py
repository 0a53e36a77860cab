"""A chip's identity, contents and states, through whatever port reaches its control block."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from bitpond.model import Core, Engine, LinkError
from bitpond.model.base.spec import Ints
from bitpond.model.engines.memory import STATES_COLUMN, bus_columns, plastic_columns
from bitpond.model.kinds import engines_of
from bitpond.model.protocol import IDENTITY, IDENTITY_COLUMN, VERSION

NO_CONTENTS = "the board runs the parallel engine, which has constants in place of RAM"


class Access(Protocol):
    """The first words of some of a chip's columns, by the columns' numbers."""

    def read(self, sizes: Mapping[int, int]) -> dict[int, Ints]:
        """So many unsigned words of each."""

    def write(self, columns: Mapping[int, Ints]) -> None:
        """Replace them."""


class Control:
    """The host's side of `hdl.control`, for a chip that should be built as `engine`."""

    def __init__(self, engine: Engine[Any], access: Access) -> None:
        self.engine, self._access = engine, access

    def identify(self) -> int:
        """Find which of its core's engines the chip is, and how many bytes its port buffers."""
        words = self._access.read({IDENTITY_COLUMN: IDENTITY.size // 2})[IDENTITY_COLUMN]
        version, buffer_bits, shape_id = IDENTITY.unpack(words.astype("<u2").tobytes())
        built = (each for engine in engines_of(self.engine.core) for each in engine.variants())
        self.engine = next((each for each in built if each.shape_id() == shape_id), self.engine)
        if (version, shape_id) != (VERSION, own := self.engine.shape_id()):
            raise LinkError(
                f"the board holds another design (shape {shape_id.hex()}, link version {version}; "
                f"this one is {own.hex()}, {VERSION}): build and flash this one"
            )
        return 1 << buffer_bits

    def check_contents(self) -> None:
        """Refuse a chip whose contents differ in anything that it cannot have learnt."""
        if set(self._differing()).difference(*plastic_columns(self.engine.regions()).values()):
            raise LinkError(
                "the board holds another design, of the same shape but with other weights: "
                "flash this one, or send it over the link with `bitpond load`"
            )

    def store(self) -> None:
        """Write the columns that differ from the design's, and read all back."""
        if not self.engine.has_contents:
            raise LinkError(NO_CONTENTS + ", so nothing can be loaded: build and flash the design")
        if differing := self._differing():
            self._access.write(differing)
            if self._differing():
                raise LinkError("the board did not keep what was written to it")

    def columns(self) -> dict[int, Ints]:
        """The chip's present contents, by column."""
        wanted = bus_columns(self.engine.regions())
        return self._access.read({n: len(words) for n, words in wanted.items()})

    def states(self) -> Ints:
        """The states after the last row."""
        if not self.engine.has_contents:
            raise LinkError(NO_CONTENTS + ", so its states cannot be read")
        words = self._access.read({STATES_COLUMN: self.engine.ports.states})[STATES_COLUMN]
        return words.astype(np.int16)

    def learnt(self) -> Core:
        """The core with the weights that the chip has now."""
        regions, held = self.engine.regions(), self.columns()
        plastic = plastic_columns(regions).items()
        fields = {name: regions[name].unpack([held[n] for n in each]) for name, each in plastic}
        return self.engine.with_learnt(fields) if fields else self.engine.core

    def _differing(self) -> dict[int, Ints]:
        wanted, held = bus_columns(self.engine.regions()), self.columns()
        return {n: words for n, words in wanted.items() if not np.array_equal(words, held[n])}
