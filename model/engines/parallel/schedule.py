"""When each operation starts, how often rows can follow, and the registers that words wait in.

A row's clocks, from when it enters, are its stages. Rows are at least `period` clocks apart, but
may be any further, so a lag cannot stand in for a stage: each has registers of its own.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bitpond.model.engines.footprint import Footprint
from bitpond.model.engines.memory import address_bits

from .graph import Constant, Op, Promise, Word

RAM_LAG = 48
"""A word that waits for so many rows does so in block RAM."""
FOREVER = 1 << 40

Read = tuple[Word, int]
"""A word, and the stage at which it is needed."""


@dataclass(frozen=True, eq=False)
class Tap:
    """Holds an operation's result of `lag` rows ago, from stage `first` to stage `last`.

    It is the operation's own register, or takes over from a `source` at stage `loaded`.
    """

    op: Op
    lag: int
    first: int
    last: int
    source: "Tap | None" = None
    loaded: int = 0


def resolved(word: Word) -> Word:
    """The word itself, if it was only promised."""
    while isinstance(word.op, Promise):
        word = word.op.kept[0].late(word.lag) >> word.drop << word.shift
    return word


class Schedule:
    """The earliest start of all that some words need, at the shortest period that loops allow."""

    def __init__(self, results: Iterable[Word]) -> None:
        self.operands: dict[Op, list[Word]] = {}
        self.ops = self.needed(results)
        self.period = max(op.busy for op in self.ops)
        while longer := self._settle():
            self.period = longer

    def needed(self, results: Iterable[Word]) -> list[Op]:
        """The operations behind some words, in the order in which they were made."""
        waiting, found = [resolved(word).op for word in results], set()
        while waiting:
            if (op := waiting.pop()) not in found:
                found.add(op)
                self.operands[op] = [resolved(word) for word in op.operands]
                waiting += [word.op for word in self.operands[op]]
        return sorted(found, key=lambda op: op.number)

    def reach(self, results: Iterable[Word]) -> int:
        """How many rows back some words look, if there is no loop."""
        reaches: dict[Op, int] = {}

        def farthest(words: Iterable[Word]) -> int:
            return max((word.lag + reaches[word.op] for word in words), default=0)

        for op in sorted(self.ops, key=lambda op: self.starts[op] + op.latency):
            reaches[op] = farthest(self.operands[op])
        return farthest(map(resolved, results))

    def ready(self, word: Word) -> int:
        """The first stage at which a word can be read. Each lag gains a period less a clock."""
        word = resolved(word)
        return self.starts[word.op] + word.op.latency - word.lag * (self.period - 1)

    def reads(self, op: Op) -> list[Read]:
        """An operation's operands, and when it takes them."""
        return [(word, self.starts[op] + op.due(k)) for k, word in enumerate(self.operands[op])]

    def _settle(self) -> int | None:
        """Put off operations until none is early, or return the longer period that a loop needs."""
        self.starts = dict.fromkeys(self.ops, 0)
        causes: dict[Op, tuple[Word, int]] = {}
        moved = True
        while moved:
            moved = False
            for op, operands in ((op, self.operands[op]) for op in self.ops):
                for k, word in enumerate(operands):
                    if (start := self.ready(word) - op.due(k)) > self.starts[op]:
                        self.starts[op], causes[op], moved = start, (word, op.due(k)), True
            if periods := list(_loop_periods(causes)):
                return max(periods)
        return None


def _loop_periods(causes: dict[Op, tuple[Word, int]]) -> Iterable[int]:
    """The period that each ring needs, among operations that keep each other waiting."""
    seen: set[Op] = set()
    for op in causes:
        path = []
        while op in causes and op not in seen:
            seen.add(op)
            path.append(op)
            op = causes[op][0].op
        if op in path:
            ring = [causes[member] for member in path[path.index(op) :]]
            clocks = sum(word.op.latency - due for word, due in ring)
            yield 1 - (-clocks // sum(word.lag for word, _ in ring))


class Taps:
    """The registers that bring words to their readers, each branching off the nearest one."""

    def __init__(self, schedule: Schedule) -> None:
        self.period = period = schedule.period
        self.of: dict[Op, list[Tap]] = {}
        self._found: dict[tuple[Op, int, int], Tap] = {}
        self._unread: dict[Tap, int] = defaultdict(lambda: FOREVER)
        for op, start in schedule.starts.items():
            ready = start + op.latency
            window = (0, FOREVER) if isinstance(op, Constant) else (ready, ready + period - 1)
            self.of[op] = [Tap(op, 0, *window)]

    def add(self, reads: Iterable[Read]) -> None:
        """Make the registers for some reads."""
        for word, stage in sorted(reads, key=lambda read: (read[1], read[0].lag)):
            word = resolved(word)
            if (key := (word.op, word.lag, stage)) not in self._found:
                self._found[key] = self._reach(*key)
            tap: Tap | None = self._found[key]
            while tap and word.drop < self._unread[tap]:
                self._unread[tap], tap = word.drop, tap.source

    def find(self, word: Word, stage: int) -> Tap:
        """Where a word that was added, and is `resolved`, is read from."""
        return self._found[word.op, word.lag, stage]

    def footprint(self) -> Footprint:
        """What they take, but for low bits that nothing reads."""
        registers, lines = 0, []
        for tap, unread in self._unread.items():
            if tap.source:
                registers += (bits := max(tap.op.bits - unread, 1))
                if (rows := tap.lag - tap.source.lag) > 1:
                    lines.append((bits, 1 << address_bits(rows)))
        cells = sum(3 * address_bits(rows) + bits for bits, rows in lines)
        return Footprint(cells, memories=tuple(lines), registers=registers)

    def _reach(self, op: Op, lag: int, stage: int) -> Tap:
        period, taps = self.period, self.of[op]

        def cost(tap: Tap) -> int:
            lags = lag - tap.lag
            usable = lags >= 0 and stage >= tap.first - lags * (period - 1)
            return lags + max(0, -((tap.last - stage) // period)) if usable else FOREVER

        tap = min(taps, key=cost)
        while tap.last < stage:
            taps.append(tap := Tap(op, tap.lag, tap.last + 1, tap.last + period, tap, tap.last))
        while rows := lag - tap.lag:
            loaded = max(stage, tap.first)
            rows = rows if rows >= RAM_LAG and loaded - period < stage else 1
            taps.append(tap := Tap(op, tap.lag + rows, loaded + 1 - period, loaded, tap, loaded))
        return tap
