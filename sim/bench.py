"""The test bench that every simulator of a core runs: rows become transfers, and back."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from bitpond.model import Backend, Engine, Mark, ToolError, Trace
from bitpond.model.base.spec import Ints, check_range
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.engines.conditioned import Conditioned

DRIVEN = ("rst", "s_axis_tvalid", "s_axis_tuser", "m_axis_tready", "s_axis_tdata")
WATCHED = (
    *("s_axis_tready", "m_axis_tvalid", "m_axis_tdata", "m_axis_tlast"),
    *("state_valid", "state_data"),
)
"""Each port is a pin, but those that carry data have a pin for each word."""
RESET, IN_VALID, IN_MARKS, OUT_READY, IN_DATA = range(len(DRIVEN))
FLAG = "saturated"
"""The port that follows those, in a core that has it."""
IN_READY, OUT_VALID, OUT_DATA, OUT_LAST, STATE_VALID, STATE = range(len(WATCHED))
SENT, OUTPUTS, STATES, CLOCK, QUIET = range(5)

LINGER = 64
"""How many clocks a bench goes on listening after all that it expected has come."""
STALL_PERIOD = 1 << 12


class Job(NamedTuple):
    """[transfer, word] to send to a core, and room for what comes back and one more. Or a reset."""

    reset: bool
    word_bits: int
    answer_bits: int
    answer_words: int
    state_lanes: int
    patience: int
    stalls: np.ndarray
    words: Ints
    marks: Ints
    sent_at: Ints
    flags: Ints
    outputs: Ints
    lasts: Ints
    states: Ints
    tally: Ints


@register_jitable
def drive(job: Job, pins: Ints) -> None:
    """Set the driven pins for the next clock. An offered word stays until it is taken."""
    sent, stalls = job.tally[SENT], job.stalls[job.tally[CLOCK] % STALL_PERIOD]
    valid = pins[IN_VALID] != 0 or (sent < len(job.words) and not stalls & 1)
    pins[RESET], pins[IN_VALID], pins[OUT_READY] = job.reset, valid, not stalls & 2
    pins[IN_MARKS] = job.marks[sent] if valid else 0
    for n in range(job.words.shape[1]):
        pins[IN_DATA + n] = job.words[sent, n] if valid else 0


@register_jitable
def observe(job: Job, pins: Ints) -> bool:
    """Take in the pins at a clock edge. Returns whether to go on."""
    if job.reset:
        return False
    tally, answer = job.tally, pins[IN_DATA + job.words.shape[1] :]
    seen = answer[job.answer_words - 1 :]  # so that the pins after the data have their numbers
    tally[CLOCK] += 1
    tally[QUIET] += 1
    if len(job.flags):
        job.flags[tally[SENT]] = seen[STATE + job.state_lanes]
    if pins[IN_VALID] and answer[IN_READY]:
        job.sent_at[tally[SENT]] = tally[CLOCK]
        tally[SENT] += 1
        tally[QUIET] = pins[IN_VALID] = 0
    if answer[OUT_VALID] and pins[OUT_READY]:
        for word in range(min(job.answer_words, len(job.outputs) - tally[OUTPUTS])):
            job.outputs[tally[OUTPUTS]] = answer[OUT_DATA + word]
            tally[OUTPUTS] += 1
        job.lasts[tally[OUTPUTS] - 1] = seen[OUT_LAST]
        tally[QUIET] = 0
    if seen[STATE_VALID]:
        for lane in range(min(job.state_lanes, len(job.states) - tally[STATES])):
            job.states[tally[STATES]] = seen[STATE + lane]
            tally[STATES] += 1
        tally[QUIET] = 0
    room = (len(job.outputs) - tally[OUTPUTS], len(job.states) - tally[STATES])
    answered = tally[SENT] == len(job.words) and room[0] == room[1] == 1
    return bool(min(room) > 0 and tally[QUIET] < (LINGER if answered else job.patience))


def watched(flagged: bool) -> tuple[str, ...]:
    """The ports to watch, of a core with or without a saturation flag."""
    return (*WATCHED, FLAG) if flagged else WATCHED


def empty_pins(job: Job) -> Ints:
    """Room for a job's pins, for a simulator that has whole ports."""
    words = job.words.shape[1] + job.answer_words + job.state_lanes
    return np.zeros(IN_DATA + STATE + words, np.int64)


def driven_levels(job: Job, pins: Ints) -> list[int]:
    """The driven ports' values."""
    words = pins[IN_DATA:][: job.words.shape[1]].astype(f"<i{job.word_bits // 8}")
    return [*pins[:IN_DATA].tolist(), int.from_bytes(words.tobytes(), "little")]


def set_watched(job: Job, pins: Ints, levels: Sequence[int]) -> None:
    """Fill in pins from the watched ports' values, which are signed but for the states'."""
    states = np.frombuffer(levels[STATE].to_bytes(2 * job.state_lanes, "little"), "<i2")
    size = job.answer_bits // 8
    data = levels[OUT_DATA].to_bytes(size * job.answer_words, "little", signed=True)
    answer = [*levels[:OUT_DATA], *np.frombuffer(data, f"<i{size}"), *levels[OUT_LAST:STATE]]
    pins[IN_DATA + job.words.shape[1] :] = [*answer, *states, levels[-1] & 1]


class Clocks(NamedTuple):
    """Between rows, on average, and from a row's first word to the last word of its answer."""

    per_row: int
    latency: int


class Simulation(Backend):
    """A simulated core. Its source and its sink each stall in a random share `stalls` of clocks."""

    batch_states = 200_000
    state_lanes = 1
    """How many states the hardware shows at once."""

    def __init__(self, engine: Engine[Any], stalls: float = 0.0) -> None:
        super().__init__(engine.ports)
        self.engine = engine
        check_range("the share of stalled clocks", stalls, 0, 0.99)
        self._patience, self._stalls = self.engine.slowest_row() + STALL_PERIOD, stalls
        self._rng = np.random.default_rng(0)

    def simulate(self, job: Job) -> Job:
        """Call `drive`, clock the core and call `observe`, until that says to stop."""
        raise NotImplementedError

    def job(self, rows: Ints, marks: Ints) -> Job:
        """The job that streams some rows."""
        ports = self.ports
        outputs = int(self.answered(marks).sum()) * ports.output_words + 1
        return Job(
            reset=False,
            word_bits=ports.input_bits,
            answer_bits=ports.output_bits,
            answer_words=self.engine.answer_words,
            state_lanes=self.state_lanes,
            patience=self._patience,
            stalls=(self._rng.random((STALL_PERIOD, 2)) < self._stalls) @ np.array([1, 2]),
            words=rows.astype(np.int64).reshape(-1, self.engine.beat_words),
            marks=np.repeat(marks, ports.input_words // self.engine.beat_words).astype(np.int64),
            sent_at=np.zeros(rows.size, np.int64),
            flags=np.zeros((rows.size + 1) * ports.flags_saturation, np.int64),
            outputs=np.zeros(outputs, np.int64),
            lasts=np.zeros(outputs, np.int64),
            states=np.zeros(int(self.stepped(marks).sum()) * ports.states + 1, np.int16),
            tally=np.zeros(QUIET + 1, np.int64),
        )

    def reset(self) -> None:
        super().reset()
        nothing = np.zeros(0, np.uint8)
        self.simulate(self.job(nothing, nothing)._replace(reset=True))

    def clocks(self) -> Clocks:
        """Count the clocks of a typical row in a steady stream."""
        if isinstance(self.engine, Conditioned):
            return self._conditioned_clocks()
        rows = self.engine.typical_rows()
        job = self.simulate(self.job(rows, sequence_marks([len(rows)])))
        starts = job.sent_at[: len(job.words) : len(job.words) // len(rows)]
        latency = job.tally[CLOCK] - job.tally[QUIET] - starts[-1]
        return Clocks(round(np.diff(starts[1:]).mean()), int(latency))

    def _conditioned_clocks(self) -> Clocks:
        """Conditioners take rows ahead of the core, so whole runs are timed."""
        ports, every = self.ports, self.ports.rows_per_output
        size = ports.rows_per_step if isinstance(every, str) else every

        def timed(count: int, last: int = 0) -> Job:
            marks = np.zeros(count * size, np.uint8)
            marks[-1] = last
            return self.simulate(self.job(np.zeros((len(marks), ports.input_words), int), marks))

        timed(1)  # the states are cleared before the first row
        short, long, last = timed(2), timed(6), timed(1, Mark.END_SEQUENCE)
        ends = [int(job.tally[CLOCK] - job.tally[QUIET]) for job in (short, long, last)]
        extra = ends[1] - long.sent_at[0] - (ends[0] - short.sent_at[0])
        return Clocks(ceil(extra / 4 / size), ends[2] - int(last.sent_at[-ports.input_words]))

    def stream_clocks(self, rows: Ints, marks: Ints) -> int:
        """Count the clocks from a first row going in until all that follows has come out."""
        job = self.simulate(self.job(rows, marks))
        return int(job.tally[CLOCK] - job.tally[QUIET] - job.sent_at[0] + 1)

    def _run(self, rows: Ints, marks: Ints, states: bool) -> Trace:
        job = self.simulate(self.job(rows, marks))
        outputs, lasts, seen = job.outputs[:-1], job.lasts[:-1], job.states[:-1]
        for what, got, due in [
            ("gave {} output words", job.tally[OUTPUTS], len(outputs)),
            ("gave {} states", job.tally[STATES], len(seen)),
            ("took {} input transfers", job.tally[SENT], len(job.words)),
        ]:
            if got != due:
                raise ToolError(f"the simulated core {what.format(got)} where {due} were due")
        width = self.ports.output_words
        if (lasts != (np.arange(len(lasts)) % width == width - 1)).any():
            raise ToolError("the simulated core marked the wrong output word as a row's last")
        if self.ports.flags_saturation:
            self.saturated = job.flags[self.ports.input_words :: self.ports.input_words] != 0
        seen = seen.reshape(-1, self.ports.states)
        return Trace(outputs.reshape(-1, width), seen if states else seen[:0])
