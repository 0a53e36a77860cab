"""What the user says of a data file, in place of what would be worked out."""

from collections.abc import Sequence
from dataclasses import dataclass

from bitpond.model import InputError
from bitpond.model.base.spec import check_choice, check_range

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " ", "none": "\x1f"}
DECIMAL_MARKS = {"point": ".", "comma": ","}
TASKS = ("forecast", "classify", "label", "regress", "detect")
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Choices:
    """Each field is the command line's option of that name, and None leaves the part open.

    Columns are given by name or by position from 1, several with commas between them.
    """

    inputs: Sequence[str] | str = ()
    targets: Sequence[str] | str = ()
    sequence: str | None = None
    time: str | None = None
    dates: str | None = None
    complex: str | None = None
    rows: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    part: str | None = None
    task: str | None = None

    def __post_init__(self) -> None:
        for name, spellings in (("separator", SEPARATORS), ("decimal", DECIMAL_MARKS)):
            if given := getattr(self, name):
                meant = spellings.get(given.lower(), given.replace("\\t", "\t"))
                object.__setattr__(self, name, meant)
        for name in ("dates", "rows", "task"):
            object.__setattr__(self, name, (getattr(self, name) or "").lower() or None)
        if self.separator and (len(self.separator) > 1 or self.separator in '"\r\n'):
            raise InputError(f"--separator takes one character, or {', '.join(SEPARATORS)}")
        if self.decimal and self.decimal not in DECIMAL_MARKS.values():
            check_choice("--decimal", self.decimal, DECIMAL_MARKS)
        check_choice("--dates", self.dates or "dmy", DATE_ORDERS)
        check_choice("--task", self.task or TASKS[0], TASKS)
        check_choice("--rows", self.rows or "steps", ("steps", "sequences"))
        check_range("--header", self.header or 0, 0, 100_000)
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise InputError(f"--encoding {self.encoding!r} is not a known encoding") from None


def is_none(choice: str | None) -> bool:
    """Whether the user says that no column has this role."""
    return (choice or "").lower() == "none"
