"""What every kind of design says about itself, whatever runs it."""

import hashlib
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from bitpond.model.base.spec import Ints, Spec
from bitpond.model.ports import Ports

from .backend import Backend

ID_BYTES = 8


class Core(Spec):
    """The integer machine that a design is: what is computed, and not how."""

    model_of: ClassVar[Callable[[Any], Backend]]
    """Set by the table in `model.kinds`, so that no spec knows its model."""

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

    def model(self) -> Backend:
        """The bit-exact model, fresh from reset."""
        return Core.model_of(self)

    def saturates(self, rows: Ints, marks: Ints) -> np.ndarray:
        """For each input row, whether the chip has to clip it although it fits the port."""
        return np.zeros(len(rows), bool)

    def state_name(self, index: int) -> str:
        """What to call one of the states in a message."""
        return f"state {index}"

    def design_id(self) -> str:
        """A fingerprint of shape and contents together."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[: 2 * ID_BYTES]
