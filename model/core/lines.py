"""The lines of text in which a chip with no host reports its answers."""

import re
from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple, Self

from bitpond.model.core.spec import Core
from bitpond.model.ports import Meaning

TAG_DIGITS, NUMBER_DIGITS, AGE_DIGITS, CLASS_DIGITS = 4, 8, 4, 2
LINE_END = "\r\n"


class Status(IntFlag):
    """A line's last digit."""

    ALARM = 1
    """There was an alarm in this answer, or in one since the last line."""
    SATURATED = 2
    """The core's saturation flag is up."""
    OVERRUN = 4
    """Since power-up, a sample has been lost because the core was busy."""
    SILENT = 8
    """Since power-up, all the sensor's bits have been the same."""


class Line(NamedTuple):
    """The start of the design's ID, the answer's number from 0, its words and the status."""

    tag: str
    number: int
    words: list[int]
    status: Status


@dataclass(frozen=True)
class LineFormat:
    """What is told of a core's answers: a `Line`'s fields in hexadecimal, between spaces.

    `digits` has the length of each output word that is sent, by its place in the row. An answer
    ends with an `alarm`, or with one of so many `classes`, or with neither. With `words`, the last
    class says that there is nothing to tell.
    """

    tag: str
    digits: dict[int, int]
    alarm: bool = False
    classes: int = 0
    words: bool = False

    @classmethod
    def of(cls, core: Core) -> Self:
        """Scores for classes are left out: they would fill the line."""
        ports, tag = core.ports, core.design_id()[:TAG_DIGITS]
        last, whole = ports.output_words - 1, -(-ports.output_bits // 4)
        if ports.meaning is Meaning.CLASS:
            return cls(tag, {last: CLASS_DIGITS}, classes=last)
        if ports.meaning is Meaning.WORD:
            digits = {0: AGE_DIGITS, 1: AGE_DIGITS, last: CLASS_DIGITS}
            return cls(tag, digits, classes=last - 2, words=True)
        if ports.meaning is Meaning.ALARM:
            return cls(tag, dict.fromkeys(range(last), whole) | {last: 1}, alarm=True)
        return cls(tag, dict.fromkeys(range(last + 1), whole))

    @property
    def class_bits(self) -> int:
        """How many pins a class takes."""
        return max(self.classes - 1, 0).bit_length()

    @property
    def widths(self) -> list[int]:
        """The digits in each field."""
        return [TAG_DIGITS, NUMBER_DIGITS, *self.digits.values(), 1]

    @property
    def length(self) -> int:
        """The characters in a line."""
        return sum(self.widths) + len(self.widths) - 1 + len(LINE_END)

    def parse(self, text: bytes) -> Line | None:
        """A line, unless it is cut or garbled. Words are in two's complement, but for classes."""
        fields = b" ".join(b"([0-9a-f]{%d})" % width for width in self.widths)
        if not (found := re.fullmatch(fields, text.strip())):
            return None
        tag, number, *words, status = found.groups()
        signs = [0 if self.classes else 8 << 4 * (len(word) - 1) for word in words]
        values = [(int(word, 16) ^ sign) - sign for word, sign in zip(words, signs, strict=True)]
        return Line(tag.decode(), int(number, 16), values, Status(int(status, 16)))
