"""Reading the lines that a chip with no host sends."""

import time
from collections.abc import Iterator
from math import inf

from bitpond.model import LinkError
from bitpond.model.core.lines import NUMBER_DIGITS, Line, LineFormat

from .transport import Wire

NUMBERS = 1 << 4 * NUMBER_DIGITS


def lines_from(wire: Wire, form: LineFormat, patience: float = inf) -> Iterator[list[Line]]:
    """Whole lines as they come, until there has been none for `patience` seconds.

    Their numbers go on counting where the chip's wrap round.
    """
    rest, wraps, number, deadline = b"", 0, 0, time.monotonic() + patience
    while time.monotonic() < deadline:
        *texts, rest = (rest[-form.length :] + wire.read()).split(b"\n")
        lines = []
        for line in filter(None, map(form.parse, texts)):
            if line.tag != form.tag:
                continue
            wrapped = number - line.number > NUMBERS * 0.99
            wraps = wraps + 1 if wrapped else wraps * (line.number >= number)
            number = line.number
            lines.append(line._replace(number=number + wraps * NUMBERS))
        if lines:
            yield lines
            deadline = time.monotonic() + patience
    raise LinkError(f"no line from this design came in {patience:.3g} s")
