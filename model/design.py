"""A trained design: a core, and the scaling between the user's units and its integers."""

import json
import warnings
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from .base.errors import ClippingWarning, InputError
from .base.files import write_file
from .base.signals import as_sequences
from .base.spec import Floats, Ints, Spec, check_range, check_shape, signed_range
from .core.backend import Backend
from .core.classifier import sequence_marks
from .core.forecaster import NONE, Forecaster
from .core.ports import Mark
from .front_end import FrontEnd
from .kinds import AnyCore

FORMAT = 1
MAX_FILE_BYTES = 256 << 20
MAX_GENERATED = 100_000_000


class Channel(Spec):
    """A named signal whose value, in the user's units, is `offset + step * word`."""

    name: str
    offset: float
    step: float = Field(gt=0)


class Design(Spec):
    """All that the model, the Verilog generator and the board driver need.

    A forecaster has `outputs`, each `horizon` rows ahead of the inputs; a classifier has `labels`.
    A `front_end` says how the host makes the inputs from recordings or images.
    `settings` records how the design was trained, and has no effect on what it computes.
    """

    bitpond_design: Literal[1] = 1
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...] = ()
    horizon: int = Field(default=0, ge=0)
    labels: tuple[str | bool | int | float, ...] = ()
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    front_end: FrontEnd | None = None
    core: AnyCore

    @model_validator(mode="after")
    def _check(self) -> Self:
        ports = self.core.ports
        if len(self.inputs) != (inputs := ports.input_words - self.core.target_words):
            raise InputError(f"the core has {inputs} inputs, not {len(self.inputs)}")
        if self.front_end and self.front_end.channels != inputs:
            raise InputError(f"the front end has {self.front_end.channels} channels, not {inputs}")
        counts = (0, ports.output_words - 1) if ports.per_sequence else (ports.output_words, 0)
        if (len(self.outputs), len(self.labels)) != counts:
            raise InputError("the core needs {} outputs and {} labels".format(*counts))
        return self

    def encode(self, signals: Any, targets: Any = None, freeze: int = 0) -> tuple[Ints, Ints]:
        """The input rows and marks for one series, or for a list of sequences.

        An online readout learns from `targets`, given row for row, or else from inputs that it
        forecasts; with neither it is frozen. `freeze` holds marks to set on every row.
        """
        sequences = as_sequences(signals, channels=len(self.inputs))
        rows, clipped = to_words(np.concatenate(sequences), self.inputs, self.core.ports.input_bits)
        lengths = [len(sequence) for sequence in sequences]
        marks = sequence_marks(lengths, getattr(self.core, "segments", 1)) | np.uint8(freeze)
        if self.core.target_words:
            taught = self._taught(rows, targets)
            marks |= np.uint8(Mark.FREEZE_READOUT * (taught is None))
            unused = np.zeros((len(rows), len(self.outputs)), np.int32)
            rows = np.hstack([unused if taught is None else taught, rows])
        if count := np.count_nonzero(clipped | self.core.saturates(rows, marks)):
            message = f"{count:,} of {len(rows):,} samples lay outside the design's input range"
            warnings.warn(f"{message} and were clipped", ClippingWarning, stacklevel=3)
        return rows, marks

    def _taught(self, rows: Ints, targets: Any) -> Ints | None:
        """For each row, the target words of the row before it."""
        if targets is None:
            fed = getattr(self.core, "feedback", ())
            known = all(m in fed for m in range(len(self.outputs)))
            return rows[:, [fed.index(m) for m in range(len(self.outputs))]] if known else None
        values = np.concatenate(as_sequences(targets, "y", len(self.outputs)))
        check_shape("y", values, (len(rows), len(self.outputs)))
        return np.roll(to_words(values, self.outputs, self.core.ports.input_bits)[0], 1, axis=0)

    def decode(self, outputs: Ints) -> np.ndarray:
        """Output rows as values in the user's units, or as labels."""
        if self.labels:
            return np.array(self.labels)[outputs[:, -1]]
        offsets, steps = _scales(self.outputs)
        return np.asarray(offsets + steps * outputs)

    def predict(
        self, signals: Any, on: Backend | None = None, targets: Any = None, freeze: int = 0
    ) -> np.ndarray:
        """Run signals from reset, on the model or another back end, and decode what comes out."""
        return self._run(*self.encode(signals, targets, freeze), on)

    def generate(self, signals: Any, steps: int, on: Backend | None = None) -> Floats:
        """Warm up on a series, then feed the forecasts back: the `steps` rows that follow it."""
        self._check_feedback()
        check_range("the number of steps to generate", steps, 1, MAX_GENERATED)
        rows, marks = self.encode(signals)
        marks[-1] = 0
        free = np.full(steps - 1, Mark.FEED_BACK, np.uint8)
        rows = np.pad(rows, ((0, len(free)), (0, 0)))
        return self._run(rows, np.concatenate([marks, free]), on)[-steps:]

    def _run(self, rows: Ints, marks: Ints, on: Backend | None) -> np.ndarray:
        backend = on or self.core.model()
        backend.reset()
        return self.decode(backend.run(rows, marks).outputs)

    def _check_feedback(self) -> None:
        if not isinstance(self.core, Forecaster):
            raise InputError("only a forecaster can run freely")
        pairs = zip(self.inputs, self.core.feedback, strict=True)
        if missing := [repr(channel.name) for channel, output in pairs if output == NONE]:
            raise InputError(
                f"cannot run freely: input {', '.join(missing)} cannot be fed back, because no "
                "output forecasts it one step ahead. Make every input a target, at horizon 1"
            )

    def save(self, path: Path | str) -> None:
        """Write the design file."""
        write_file(path, self.model_dump_json() + "\n")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a design file."""
        path = Path(path)
        check_range(f"the size of {path} in bytes", path.stat().st_size, 0, MAX_FILE_BYTES)
        try:
            fields = json.loads(path.read_bytes())
            version = fields["bitpond_design"]
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path} is not a whole design file: its JSON fails ({error})"
            ) from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path} is not a bitpond design file") from None
        if version != FORMAT:
            raise InputError(
                f"{path} is in design format {version!r}, and this bitpond reads format {FORMAT}: "
                "upgrade bitpond"
            )
        try:
            return cls(**fields)
        except InputError as error:
            raise InputError(f"{path} is damaged: {error}") from None


def to_words(values: Floats, channels: tuple[Channel, ...], bits: int) -> tuple[Ints, np.ndarray]:
    """Values as the nearest words, saturated, and for each row whether any was."""
    offsets, steps = _scales(channels)
    with np.errstate(over="ignore"):
        words = np.rint((values - offsets) / steps)
    saturated = words.clip(*signed_range(bits))
    return saturated.astype(np.int32), (saturated != words).any(axis=1)


def _scales(channels: tuple[Channel, ...]) -> tuple[Floats, Floats]:
    return np.array([c.offset for c in channels]), np.array([c.step for c in channels])
