"""A trained design: a core, and the scaling between the user's units and its integers."""

import json
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from .base.errors import ClippingWarning, InputError
from .base.files import write_file
from .base.signals import as_sequences, is_sequence_list
from .base.spec import Floats, Ints, Later, Spec, check_range, check_shape, signed_range
from .core.backend import Backend
from .core.classifier import Summed, sequence_marks
from .core.forecaster import Forecaster
from .core.pooled import Pooled
from .core.reservoir_core import ReservoirCore
from .core.spotter import AGES, Spotter, Word
from .engines.engine import Engine
from .front_end import FrontEnd, Microphone
from .kinds import AnyCore, engine_of
from .ports import Mark, Meaning
from .roles import Roles
from .stages.spec import NONE

FORMAT = 1
MAX_FILE_BYTES = 256 << 20
MAX_GENERATED = 100_000_000
START_ROWS = 32
"""Outputs overshoot while a reservoir fills from reset, which alone is not worth a warning."""


class Channel(Spec):
    """A named signal whose value, in the user's units, is `offset + step * word`.

    An `imaginary` channel and the one before it are the Q and I parts of one complex signal.
    """

    name: str
    offset: float
    step: float = Field(gt=0)
    imaginary: Later[bool] = False


class Design(Spec):
    """All that the model, the Verilog generator and the board driver need.

    A forecaster has `outputs`, each `horizon` rows ahead of the inputs; a classifier has `labels`.
    Its scores for each row, divided by `temperature`, are log-probabilities but for a constant.
    A `front_end` says how the host makes the inputs from recordings or images, and `roles` how it
    finds them in a table. `sample_rate` is that of the training rows, in hertz, if it was known.
    `engine` is the one that it was trained for, if that is not the serial one.
    `settings` records how the design was trained, and has no effect on what it computes.
    """

    bitpond_design: Literal[1] = 1
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...] = ()
    horizon: int = 0
    labels: tuple[str | bool | int | float, ...] = ()
    temperature: Later[float] = Field(default=0, ge=0)
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    front_end: FrontEnd | None = None
    roles: Later[Roles | None] = None
    engine: Later[Literal["parallel"] | None] = None
    sample_rate: Later[float] = Field(default=0, ge=0)
    core: AnyCore

    @model_validator(mode="after")
    def _check(self) -> Self:
        ports = self.core.ports
        if len(self.inputs) != (inputs := ports.input_words - self.core.target_words):
            raise InputError(f"the core has {inputs} inputs, not {len(self.inputs)}")
        if self.front_end and self.front_end.channels != inputs:
            raise InputError(f"the front end has {self.front_end.channels} channels, not {inputs}")
        labelled = ports.meaning is Meaning.CLASS
        counts = (0, ports.output_words - 1) if labelled else (ports.output_words, 0)
        if isinstance(self.core, Spotter):
            counts = (0, self.core.classes)
        if (len(self.outputs), len(self.labels)) != counts:
            raise InputError("the core needs {} outputs and {} labels".format(*counts))
        for side in (self.inputs, self.outputs):
            parts = [True, *(channel.imaginary for channel in side)]
            if any(map(all, pairwise(parts))):
                raise InputError("an imaginary channel must follow a real one")
        return self

    def engine_for(
        self, name: str | None = None, lanes: int | None = None, samples_per_clock: int = 1
    ) -> Engine[Any]:
        """An engine for the core: by default, the one that it was trained for."""
        return engine_of(self.core, lanes, name or self.engine or "serial", samples_per_clock)

    def encode(self, signals: Any, targets: Any = None, freeze: int = 0) -> tuple[Ints, Ints]:
        """The input rows and marks for one series, or for a list of sequences.

        An online readout learns from `targets`, given row for row, or else from inputs that it
        forecasts; with neither it is frozen, as it is after a row with a target of NaN. `freeze`
        holds marks to set on every row. For a spotter, silence follows each recording.
        """
        sequences = _real_sequences(signals, "X", self.inputs)
        if isinstance(self.core, Spotter):
            silence = (0, self.core.finder.closing_frames * self.core.ports.rows_per_step), (0, 0)
            sequences = [np.pad(sequence, silence, "edge") for sequence in sequences]
        rows, clipped = to_words(np.concatenate(sequences), self.inputs, self.core.ports.input_bits)
        lengths = [len(sequence) for sequence in sequences]
        marks = sequence_marks(lengths, getattr(self.core, "segments", 1)) | np.uint8(freeze)
        self.check_length(max(lengths))
        if self.core.target_words:
            taught, unknown = self._taught(rows, targets, marks)
            marks[unknown] |= np.uint8(Mark.FREEZE_READOUT)
            rows = np.hstack([taught, rows])
        _report(clipped | self.core.saturates(rows, marks), "samples lay outside", "input")
        return rows, marks

    def check_length(self, longest: int) -> None:
        """A classifier's sums would leave out the rest of a longer sequence."""
        core = self.core
        if not isinstance(core, Summed):
            return
        if longest > (most := core.ports.rows_per_step * core.segments << core.step_bits):
            raise InputError(
                f"a sequence has {longest:,} rows, and this design can pool {most:,}: cut it into "
                "shorter sequences, or train on longer ones"
            )

    def _taught(self, rows: Ints, targets: Any, marks: Ints) -> tuple[Ints, np.ndarray]:
        """For each row, the target words of the row before it, and whether they are unknown."""
        outputs = range(len(self.outputs))
        if targets is None:
            fed = getattr(self.core, "feedback", ())
            if all(m in fed for m in outputs):
                assert isinstance(self.core, ReservoirCore)
                words = self.core.words_of(np.pad(rows, ((0, 0), (len(outputs), 0))))
                taught = words[:, [len(outputs) + fed.index(m) for m in outputs]]
                return taught.astype(rows.dtype), np.zeros(len(rows), bool)
            return np.zeros((len(rows), len(outputs)), np.int32), np.ones(len(rows), bool)
        given = [np.asarray(y) for y in (targets if is_sequence_list(targets) else [targets])]
        unknown = np.concatenate([(y != y).reshape(len(y), -1).any(axis=1) for y in given])
        filled = [np.where(y != y, 0, y) for y in given]
        values = np.concatenate(_real_sequences(filled, "y", self.outputs))
        check_shape("y", values, (len(rows), len(outputs)))
        words, clipped = to_words(values, self.outputs, self.core.ports.input_bits)
        ends = marks & Mark.END_SEQUENCE != 0  # their targets are never used
        _report(clipped & ~unknown & ~ends, "targets lay outside", "output")
        return np.roll(words, 1, axis=0), np.roll(unknown & ~ends, 1)

    def decode(self, outputs: Ints) -> np.ndarray:
        """Output rows as values in the user's units, or as labels."""
        if self.labels:
            return np.array(self.labels)[outputs[:, -1]]
        offsets, steps = _scales(self.outputs)
        return as_complex(offsets + steps * outputs, self.outputs)

    def clipped(self, outputs: Ints) -> np.ndarray:
        """For each output row, whether a forecast in it is stuck at the limit of its word."""
        limits = signed_range(self.core.ports.output_bits)
        stuck = (outputs == limits[0]) | (outputs == limits[1])
        return np.asarray(stuck.any(axis=1) & isinstance(self.core, Forecaster))

    def predict(
        self, signals: Any, on: Backend | None = None, targets: Any = None, freeze: int = 0
    ) -> np.ndarray:
        """Run signals from reset, on the model or another back end, and decode what comes out.

        Where only every Nth row is answered, each row is given the latest answer. A spotter gives
        each recording's longest word, or its last label if there is none.
        """
        if isinstance(self.core, Spotter):
            recordings = _real_sequences(signals, "X", self.inputs)
            labels = np.array(self.labels)[[-1] * len(recordings)]
            for word in sorted(self.words(recordings, on), key=lambda w: w.end - w.start):
                labels[word.recording] = word.label
            return labels
        return self._run(*self.encode(signals, targets, freeze), on)

    def scores(self, signals: Any, on: Backend | None = None) -> Floats:
        """The class scores behind each of `predict`'s labels, over the steps pooled into them."""
        (rows, marks), backend = self.encode(signals), on or self.core.model()
        backend.reset()
        return self.mean_scores(backend.run(rows, marks).outputs, marks)

    def mean_scores(self, outputs: Ints, marks: Ints) -> Floats:
        """The same from output rows, and the marks of the rows that they answer."""
        if not (isinstance(self.core, Pooled) and self.labels):
            raise InputError("only a design that names classes has scores")
        means: Any = outputs[:, :-1] / self.core.pooled_steps(marks)[:, None]
        return np.asarray(self.core.ports.held(means, marks), float)

    def probabilities(self, scores: Floats) -> Floats:
        """What `scores` say of each class's chance."""
        if not self.temperature:
            raise InputError("this design's scores are not calibrated: train it again")
        odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / self.temperature)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def words(self, recordings: Any, on: Backend | None = None) -> list[Word]:
        """What a spotter finds in one recording or a list of them, which are at its own rate.

        With no front end to give that rate, times count samples.
        """
        if not isinstance(self.core, Spotter):
            raise InputError("this design does not find words")
        (rows, marks), backend = self.encode(recordings), on or self.core.model()
        backend.reset()
        outputs, hop = backend.run(rows, marks).outputs, self.core.ports.rows_per_step
        heard = np.flatnonzero(outputs[:, -1] < len(self.labels) - 1)
        ends = np.flatnonzero(marks & Mark.END_SEQUENCE)
        starts = np.r_[0, np.cumsum(-(-np.diff(ends, prepend=-1) // hop))]  # in frames
        numbers = starts.searchsorted(heard, "right") - 1
        first, last = outputs[heard, :AGES].T
        frames = np.column_stack([0 * last, first + 1, last])
        rate = self.front_end.rate if isinstance(self.front_end, Microphone) else 1
        times = ((heard + 1 - starts[numbers])[:, None] - frames) * hop / rate
        found = zip(numbers.tolist(), outputs[heard, -1], times.tolist(), strict=True)
        return [Word(number, self.labels[label], *when) for number, label, when in found]

    def generate(
        self, signals: Any, steps: int, on: Backend | None = None, ahead: Any = None
    ) -> np.ndarray:
        """Warm up on a series, then feed the forecasts back: the `steps` rows that follow it.

        `ahead` holds, for those rows, the inputs that no output forecasts.
        """
        known = self.known_ahead()
        check_range("the number of steps to generate", steps, 1, MAX_GENERATED)
        rows, marks = self.encode(signals)
        marks[-1] = 0
        free = np.zeros((steps - 1, rows.shape[1]), rows.dtype)
        if known or ahead is not None:
            free[:, self.core.target_words + np.array(known)] = self._ahead(known, ahead, steps)
        marks = np.concatenate([marks, np.full(len(free), Mark.FEED_BACK, np.uint8)])
        return self._run(np.concatenate([rows, free]), marks, on)[-steps:]

    def known_ahead(self) -> list[int]:
        """The inputs that `generate` must be given, because no output is fed back to them."""
        if not isinstance(self.core, Forecaster):
            raise InputError("only a forecaster can run freely")
        known = [c for c in range(len(self.inputs)) if self.core.feedback[c] == NONE]
        if len(known) == len(self.inputs):
            raise InputError(
                f"cannot run freely: input {_names(self.inputs)} cannot be fed back, because no "
                "output forecasts it one step ahead. Use predict, or train at horizon 1 with the "
                "targets among the inputs"
            )
        return known

    def _ahead(self, known: list[int], ahead: Any, steps: int) -> Ints:
        """The words of the known inputs. The last row's would only bear on the row after it."""
        channels = tuple(self.inputs[c] for c in known)
        if not known:
            raise InputError("every input of this design is fed back, so none can be given ahead")
        if ahead is None:
            raise InputError(
                f"cannot run freely: input {_names(channels)} cannot be fed back, because no "
                "output forecasts it one step ahead. Give its coming values as `ahead`"
            )
        values = np.concatenate(_real_sequences(ahead, "ahead", channels))
        if len(values) < steps:
            raise InputError(f"{_names(channels)} is known for {len(values):,} rows, not {steps:,}")
        words, clipped = to_words(values[: steps - 1], channels, self.core.ports.input_bits)
        _report(clipped, "samples lay outside", "input")
        return words

    def _run(self, rows: Ints, marks: Ints, on: Backend | None) -> np.ndarray:
        backend = on or self.core.model()
        backend.reset()
        outputs = self.core.ports.held(backend.run(rows, marks).outputs, marks)
        if (clipped := self.clipped(outputs)).any():
            parts = np.split(clipped, np.flatnonzero(marks[:-1] & Mark.END_SEQUENCE) + 1)
            if any(part[min(START_ROWS, len(part) // 2) :].any() for part in parts):
                _report(clipped, "outputs left", "output")
        return self.decode(outputs)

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


def in_pairs(channels: tuple[Channel, ...]) -> list[Channel]:
    """Channels as the I and Q parts of complex signals, in turn."""
    return [channel.replace(imaginary=bool(c % 2)) for c, channel in enumerate(channels)]


def as_parts(values: np.ndarray, channels: tuple[Channel, ...]) -> np.ndarray:
    """Rows of complex signals as a column for each channel. Real rows stay as they are."""
    if not np.iscomplexobj(values):
        return values
    imaginary = np.array([channel.imaginary for channel in channels])
    values, signals = values.reshape(len(values), -1), np.cumsum(~imaginary) - 1
    check_shape("the complex signals", values, (len(values), int(signals[-1]) + 1))
    if np.delete(values.imag, signals[imaginary], axis=1).any():
        raise InputError("Complex data not supported for a signal that was real in training")
    return np.where(imaginary, values.imag[:, signals], values.real[:, signals])


def as_complex(parts: Floats, channels: tuple[Channel, ...]) -> np.ndarray:
    """The reverse: a column for each signal, and complex numbers if any signal is complex."""
    imaginary = np.array([channel.imaginary for channel in channels])
    if not imaginary.any():
        return parts
    values = parts[:, ~imaginary].astype(complex)
    values.imag[:, np.cumsum(~imaginary)[imaginary] - 1] = parts[:, imaginary]
    return values


def _real_sequences(signals: Any, name: str, channels: tuple[Channel, ...]) -> list[Floats]:
    if any(channel.imaginary for channel in channels):
        several = signals if is_sequence_list(signals) else [signals]
        signals = [as_parts(np.asarray(sequence), channels) for sequence in several]
    return as_sequences(signals, name, len(channels))


def _report(clipped: np.ndarray, what: str, side: str) -> None:
    if count := np.count_nonzero(clipped):
        message = f"{count:,} of {len(clipped):,} {what} the design's {side} range and were clipped"
        warnings.warn(message, ClippingWarning, stacklevel=4)


def _names(channels: tuple[Channel, ...]) -> str:
    return ", ".join(repr(channel.name) for channel in channels)


def _scales(channels: tuple[Channel, ...]) -> tuple[Floats, Floats]:
    return np.array([c.offset for c in channels]), np.array([c.step for c in channels])
