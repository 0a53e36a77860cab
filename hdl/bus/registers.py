"""The register map. The hardware, the C header and the data sheet are all made from it."""

from collections.abc import Iterator
from enum import Enum
from typing import Literal, NamedTuple

from amaranth.lib import data

from bitpond.model import Ports
from bitpond.model.engines.memory import WORD_BITS, address_bits
from bitpond.model.ports import MARK_BITS

REGISTER_BITS = 32
MAGIC = 0x42504E01
"""The letters BPN, and then the version of this map."""
SHORTEST_QUEUE = 32


class Field(NamedTuple):
    """Some neighbouring bits of a register."""

    name: str
    bits: int
    meaning: str


_EVENTS = (
    Field("result", 1, "A whole output row is queued. It falls by itself when none is left"),
    Field("saturated", 1, "A word left STATUS.SATURATED high, or was too wide for INPUT"),
    Field("clipped", 1, "An output value left the core at either limit of its word"),
    Field("refused", 1, "An access was not allowed, and had no other effect. A read gave 0"),
)


class Register(Enum):
    """In the order of their addresses, and with their fields from the lowest bit up."""

    ID = "r", f"0x{MAGIC:08X}, for this version of the map"
    SHAPE_LOW = "r", "The first four bytes of the shape ID, the first lowest"
    SHAPE_HIGH = "r", "Its last four bytes"
    CONTROL = (
        "rw",
        "Who has each side of the core. A change takes effect between rows",
        Field("push", 1, "Rows come from INPUT, and `s_axis` waits"),
        Field("pop", 1, "Output rows are queued for RESULT, and do not leave by `m_axis`"),
    )
    RESET = "w", "Any write resets the core, and drops both queues and any row under way"
    STATUS = (
        "r",
        "What the core is doing",
        Field("idle", 1, "CONTROL.PUSH is in effect, and the core has finished every row"),
        Field("saturated", 1, "A converter's code in this sequence lay outside its range"),
    )
    EVENTS = "rw", "What has happened. Writing 1 clears a bit", *_EVENTS
    INTERRUPTS = "rw", "Which bits of EVENTS hold `irq` high"
    LEVELS = (
        "r",
        "The queues",
        Field("room", 16, "How many more words INPUT can take"),
        Field("results", 16, "How many words wait in RESULT"),
    )
    MARKS = "rw", "For the rows pushed from now on", Field("marks", MARK_BITS, "Their sum")
    INPUT = "w", "Pushes a row's next word, as a signed 32-bit number. Needs CONTROL.PUSH and room"
    RESULT = "r", "Pops the next output word, and gives its low 32 bits. Needs one to be queued"
    RESULT_HIGH = "r", "Bits 32 to 63 of that word, which is extended with its sign"
    ADDRESS = (
        "rw",
        "A place in the core's memory",
        Field("row", 24, "Moves on by one after each access to DATA"),
        Field("column", 8, "0 for the states, which can only be read; from 1, the contents"),
    )
    DATA = "rw", "That place. Needs STATUS.IDLE", Field("word", WORD_BITS, "Signed for a state")

    def __init__(self, access: Literal["r", "w", "rw"], meaning: str, *fields: Field) -> None:
        self.access, self.meaning, self.fields = access, meaning, fields

    @property
    def number(self) -> int:
        """Its address, in registers."""
        return list(Register).index(self)

    @property
    def offset(self) -> int:
        """Its address, in bytes."""
        return self.number * REGISTER_BITS // 8

    @property
    def layout(self) -> data.StructLayout:
        """Its fields, for the hardware."""
        return data.StructLayout({field.name: field.bits for field in self.fields})

    def placed(self) -> Iterator[tuple[int, Field]]:
        """Each field, after the number of its lowest bit."""
        return ((self.layout[field.name].offset, field) for field in self.fields)


NUMBER_BITS = address_bits(len(Register))


def queue_words(ports: Ports) -> tuple[int, int]:
    """How many words INPUT and RESULT hold: a row at least, so that it can move in one go."""
    return max(SHORTEST_QUEUE, ports.input_words), max(SHORTEST_QUEUE, ports.output_words)
