"""Data as every command takes it, whatever files it came from."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bitpond.model.base.spec import Floats
from bitpond.model.front_end import FrontEnd


@dataclass(frozen=True)
class Dataset:
    """Sequences of inputs, with a label for each, or the targets' values at the same rows.

    Where each sequence is a file, `files` names them.
    """

    input_names: list[str]
    inputs: list[Floats]
    labels: list[Any] | None = None
    target_names: list[str] = field(default_factory=list)
    targets: list[Floats] = field(default_factory=list)
    sequence_column: str | None = None
    named: bool = False
    inputs_chosen: bool = False
    label_column: str | None = None
    label_source: str | None = None
    front_end: FrontEnd | None = None
    files: list[str] = field(default_factory=list)

    def digest(self, *, with_targets: bool = False) -> str:
        """A fingerprint of the inputs, or of all the data."""
        lengths = [len(sequence) for sequence in self.inputs]
        found = hashlib.sha256(repr((lengths, self.labels if with_targets else None)).encode())
        for values in self.inputs + self.targets * with_targets:
            found.update(values.tobytes())
        return found.hexdigest()[:16]

    def targets_ahead(self, horizon: int) -> list[Floats] | None:
        """What each row should predict, if known. The last rows' targets are filler."""
        return [np.roll(values, -horizon, axis=0) for values in self.targets] or None

    def where(self, chosen: Any) -> "Dataset":
        """The sequences with a true flag."""

        def picked(values: Any) -> Any:
            return values and [value for value, flag in zip(values, chosen, strict=True) if flag]

        parts = ("inputs", "labels", "targets", "files")
        return replace(self, **{name: picked(getattr(self, name)) for name in parts})
