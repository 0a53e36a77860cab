"""Data as every command takes it, whatever files it came from."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bitpond.model import Roles
from bitpond.model.base.spec import Floats, Ints
from bitpond.model.front_end import FrontEnd


@dataclass(frozen=True)
class Origin:
    """Where in a table a data set's rows were, and the account of how it was read.

    `rows` has the table's position of each row of the sequences laid end to end. `keys` is a data
    frame of the table's time and sequence columns, indexed by line. `facts` and `summary` are the
    account for a program and for a person.
    """

    source: str
    rows: Ints
    keys: Any
    facts: dict[str, Any]
    summary: list[str]


@dataclass(frozen=True)
class Dataset:
    """Sequences of inputs, and at most one thing to learn of them.

    That is a class for each sequence (`labels`), a number for each (`values`), a class for each
    row (`row_labels`, None where a row has none), or the `targets` at the same rows (NaN where
    missing). Where each sequence is a file, `files` names them. `normal` data hold
    nothing else: what is to be learnt is what they are like.
    """

    input_names: list[str]
    inputs: list[Floats]
    labels: list[Any] | None = None
    target_names: list[str] = field(default_factory=list)
    targets: list[Floats] = field(default_factory=list)
    values: list[float] | None = None
    row_labels: list[np.ndarray] | None = None
    roles: Roles | None = None
    origin: Origin | None = None
    inputs_chosen: bool = False
    label_source: str | None = None
    front_end: FrontEnd | None = None
    files: list[str] = field(default_factory=list)
    normal: bool = False

    @property
    def sample_rate(self) -> float:
        """Rows a second, by a recording's header or a table's time, or 0."""
        return (self.origin and self.origin.facts["sample_rate"]) or 0

    @property
    def task(self) -> str | None:
        """What there is to learn, by the name that `--task` has for it."""
        if self.normal:
            return "detect"
        held = {"classify": self.labels, "label": self.row_labels, "regress": self.values}
        return next(
            (task for task, given in (held | {"forecast": self.targets}).items() if given), None
        )

    def for_task(self, task: str | None) -> "Dataset":
        """The same, with what holds for each whole sequence in the form that a task needs."""
        if task == "detect":
            unlearnt: Any = dict.fromkeys(["labels", "values", "row_labels"])
            return replace(self, targets=[], target_names=[], normal=True, **unlearnt)
        each: Any = self.labels or self.values
        if not each or task == self.task:
            return self
        bare = replace(self, labels=None, values=None, target_names=[])
        if task == "label":
            pairs = zip(self.inputs, each, strict=True)
            return replace(bare, row_labels=[np.full(len(x), label, object) for x, label in pairs])
        if task == "regress" and not any(isinstance(value, str) for value in each):
            name = (self.roles and self.roles.label) or "target"
            return replace(bare, values=list(map(float, each)), target_names=[name])
        if task == "classify":
            return replace(bare, labels=[int(v) if v.is_integer() else f"{v:g}" for v in each])
        return self

    def digest(self, *, with_targets: bool = False) -> str:
        """A fingerprint of the inputs, or of all the data."""
        lengths = [len(sequence) for sequence in self.inputs]
        found = hashlib.sha256(repr((lengths, self.labels if with_targets else None)).encode())
        for values in self.inputs + self.targets * with_targets:
            found.update(values.tobytes())
        return found.hexdigest()[:16]

    def targets_ahead(self, horizon: int) -> list[Floats] | None:
        """What each row should predict, if any targets are known: NaN beyond a sequence's ends."""
        return [ahead(values, horizon) for values in self.targets] or None

    def where(self, chosen: Any) -> "Dataset":
        """The sequences with a true flag."""

        def picked(values: Any) -> Any:
            return values and [value for value, flag in zip(values, chosen, strict=True) if flag]

        parts = ("inputs", "labels", "targets", "values", "row_labels", "files")
        kept = np.repeat(np.array(chosen, bool), [len(x) for x in self.inputs])
        origin = self.origin and replace(self.origin, rows=self.origin.rows[kept])
        return replace(self, origin=origin, **{name: picked(getattr(self, name)) for name in parts})

    def place(self, sequence: int, row: int) -> str:
        """Where a row of a sequence is in its file."""
        if not self.origin:
            return (
                f"{self.files[sequence] if self.files else f'sequence {sequence}'}, row {row + 1}"
            )
        lines = self.origin.keys.index
        line = lines[self.origin.rows[sum(map(len, self.inputs[:sequence])) + row]]
        return f"{self.files[sequence] if self.files else self.origin.source}, {lines.name} {line}"


def ahead(values: Floats, horizon: int) -> Floats:
    """For each row, the one that is `horizon` rows later, or NaN where there is none."""
    later = np.roll(values, -horizon, axis=0).astype(float)
    later[slice(-horizon, None) if horizon > 0 else slice(-horizon)] = np.nan
    return later
