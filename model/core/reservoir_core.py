"""What the cores built on a reservoir of either sort have in common."""

from dataclasses import replace
from math import prod
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import Discriminator, Tag, model_validator

from bitpond.model.base.errors import InputError
from bitpond.model.base.spec import Flags, Ints, Later
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.spec import Reservoir
from bitpond.model.ports import Ports
from bitpond.model.stages import reference
from bitpond.model.stages.conditioner import Conditioner
from bitpond.model.stages.conditioning import AnyConditioner, Codes

from .spec import Core


def _sort(reservoir: Any) -> str:
    looped = "kind" in reservoir if isinstance(reservoir, dict) else hasattr(reservoir, "kind")
    return "loop" if looped else "network"


AnyReservoir: TypeAlias = Annotated[
    Annotated[Reservoir, Tag("network")] | Annotated[DelayLoop, Tag("loop")], Discriminator(_sort)
]


class ReservoirCore(Core):
    """A network of neurons or a delay loop, with something that reads its states.

    Its rows first go through any `conditioning`. Each kind describes the rest, which is `bare`.
    """

    reservoir: AnyReservoir
    conditioning: Later[tuple[AnyConditioner, ...]] = ()

    @model_validator(mode="after")
    def _check_conditioning(self) -> Self:
        if any(isinstance(stage, Codes) for stage in self.conditioning[1:]):
            raise InputError("only the first conditioner can take codes")
        if self.conditioning and self.ports.rows_per_step > 1 and self.target_words:
            raise InputError("a readout that learns online needs every row, so no decimation")
        return self

    @property
    def bare(self) -> Self:
        """The core without its conditioning."""
        return self.model_copy(update={"conditioning": ()})

    @property
    def own_ports(self) -> Ports:
        """The bare core's ports."""
        raise NotImplementedError

    def own_saturates(self, rows: Ints, marks: Ints) -> Flags:
        """`saturates`, for the bare core."""
        return super().saturates(rows, marks)

    def conditioners(self) -> list[tuple[Conditioner, int, int]]:
        """Each in turn, with the words and bits of the rows that it gives."""
        found: list[tuple[Conditioner, int, int]] = []
        words, bits = self.own_ports.input_words, self.own_ports.input_bits
        for stage in reversed(self.conditioning):
            found.insert(0, (stage, words, bits))
            words, bits = stage.taken(words, bits)
        return found

    @property
    def ports(self) -> Ports:
        own = self.own_ports
        if not self.conditioning:
            return own
        first, *given = self.conditioners()[0]
        words, bits = first.taken(*given)
        rows, every = prod(s.rows_per_step for s in self.conditioning), own.rows_per_output
        return replace(
            own,
            input_words=words,
            input_bits=bits,
            rows_per_output=every * rows if isinstance(every, int) else every,
            rows_per_step=rows,
            flags_saturation=isinstance(first, Codes),
        )

    def words_of(self, rows: Ints) -> Ints:
        """Input rows, with any codes in them as words."""
        for stage, _, bits in self.conditioners()[:1]:
            if isinstance(stage, Codes):
                return reference.words_of_codes(stage, rows, bits)
        return rows

    def saturates(self, rows: Ints, marks: Ints) -> Flags:
        found = np.zeros(len(rows), bool)
        for stage, _, bits in self.conditioners()[:1]:
            if isinstance(stage, Codes):
                lows, highs, _, _ = np.array(stage.spans(bits)).T
                found |= ((rows < lows) | (rows > highs)).any(axis=1)
        if all(isinstance(stage, Codes) for stage in self.conditioning):
            found |= self.own_saturates(self.words_of(rows), marks)
        return found

    @property
    def network(self) -> Reservoir | None:
        """The reservoir, unless it is a loop."""
        return self.reservoir if isinstance(self.reservoir, Reservoir) else None

    @property
    def input_states(self) -> int:
        return self.reservoir.nodes - self.reservoir.neurons

    def state_name(self, index: int) -> str:
        inputs = self.input_states
        return f"input {index}" if index < inputs else f"neuron {index - inputs}"
