"""What each column of a design's training table was for."""

from .base.spec import Spec


class Roles(Spec):
    """Later files are read by these, so that a column means what it meant in training.

    `columns` lists them all in order, which matches a file without a header; `named` says that
    the names are the user's. `label` holds what is learnt of each sequence, or each row's class.
    `time` is None where no column gave the time, and empty where the user said that none does.
    `complex` pairs the I and Q columns of complex signals. With `cases`, a row is a sequence.
    """

    columns: tuple[str, ...] = ()
    named: bool = False
    inputs: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    label: str | None = None
    time: tuple[str, ...] | None = None
    sequence: tuple[str, ...] = ()
    complex: tuple[tuple[str, str], ...] = ()
    cases: bool = False
