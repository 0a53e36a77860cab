"""Giving each column its role: afresh for training, or as in training for a later file."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bitpond.host.tables.cells import NUMERIC
from bitpond.host.tables.choices import Choices, is_none
from bitpond.host.tables.names import (
    CALENDAR,
    CLOCK,
    COUNTER,
    GROUP,
    IDENTIFIER,
    LABEL,
    SUBJECT,
    named,
    no_column,
    same_name,
)
from bitpond.host.tables.table import CASE, Table
from bitpond.model import Design, InputError, Meaning, Roles

from .account import Account
from .clocks import counts, find_time
from .order import Order, arrange, explained, named_sequence
from .steps import changes
from .time import Time, told_time

NEARLY_EMPTY = 0.1
_COMPLEX = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (r"(.*?)(i|re|real)(\W?\d*\W?)", r"()(i|re|real)([\W_].*|in|out)")
]
_IMAGINARY = {"i": "q", "re": "im", "real": "imag"}


def choose_roles(table: Table, choices: Choices, one_of_many: bool = False) -> Account:
    """For training. Inputs default to every signal, and targets to a label or else the inputs.

    A table that is `one_of_many` is a sequence itself, and its constants may vary in others.
    """
    table = replace(table, groups=_stems(table) | table.groups)
    inputs = table.select(choices.inputs)
    targets = [] if table.form.get("label_column") else table.select(choices.targets)
    for names in (inputs, targets):
        if len(set(names)) < len(names):
            raise InputError(f"a column is named twice in {', '.join(names)}")
    table, time, sequence, order = _arranged(table, choices, None, {*inputs, *targets})
    usual = label_column(table, None) if not targets else None
    several = bool(sequence) or one_of_many
    forecast = choices.task in ("forecast", "detect")
    pooled = choices.task in ("classify", "label", "regress")
    label = (
        usual if usual and not forecast and (several or not _steady(table, order, usual)) else None
    )
    if len(targets) == 1 and not forecast:
        classes = table.kinds[targets[0]] == "text" or named(LABEL, targets[0])
        if classes or pooled or (several and _steady(table, order, targets[0])):
            label, targets = targets[0], []
    if label in inputs:
        raise InputError(f"the label {label!r} cannot be an input too")
    busy = {*sequence, *(time.columns if time else ()), label}
    unused = {n: _why_unused(table, order, n) for n in table.kinds if n not in busy}
    if one_of_many:
        unused = {name: None if why == "constant" else why for name, why in unused.items()}
    if usual and not label:
        unused[usual] = "a label"
    inputs = inputs or _signals(table, unused)
    pairs = _pairs(table, [*inputs, *targets], choices.complex)
    inputs, targets = _side_by_side(inputs, pairs), _side_by_side(targets, pairs)
    roles = Roles(
        columns=list(table.kinds),
        named=table.has_header,
        inputs=inputs,
        targets=[] if label or choices.task == "detect" else targets or inputs,
        label=label,
        time=() if is_none(choices.time) else time and time.columns,
        sequence=sequence,
        complex=pairs,
        cases=table.cases,
    )
    chosen = {*inputs, *targets}
    left = {n: why or "not chosen" for n, why in unused.items() if n not in chosen}
    return Account(table, roles, order, left)


def follow_roles(table: Table, trained: Roles, choices: Choices) -> Account:
    """For a later file. Columns are matched by name where both sides have names, else by position.

    Targets or a label that the file lacks are left out of the roles.
    """
    by_name = trained.named and table.has_header
    if not by_name and len(table.kinds) == len(trained.columns) and table.cases == trained.cases:
        table, by_name = table.renamed(trained.columns), True
    elif not table.has_header and not table.cases and len(table.kinds) == len(trained.inputs):
        table, by_name = table.renamed(trained.inputs), True
    found = {name: same_name(table.kinds, name) for name in (*trained.inputs, *trained.targets)}
    if by_name and (lacking := [name for name in trained.inputs if not found[name]]):
        raise no_column(list(table.kinds), lacking[0], table.source)
    taken = {name for name in found.values() if name and (by_name or not trained.columns)}
    table, time, sequence, order = _arranged(table, choices, trained, taken)
    busy = {*sequence, *(time.columns if time else ())}
    label = None if trained.targets else label_column(table, trained.label)
    if not by_name and not all(found[name] in taken for name in trained.inputs):
        numbers = [n for n, kind in table.kinds.items() if kind in NUMERIC]
        numbers = [name for name in numbers if name not in busy and name != label]
        if len(numbers) != len(trained.inputs):
            numbers = [name for name in numbers if not _why_unused(table, order, name)]
        both = list(found) if len(numbers) == len(found) and trained.columns else trained.inputs
        if len(numbers) != len(both):
            raise InputError(
                f"the design has {len(trained.inputs)} inputs and {table.source} has "
                f"{len(numbers)} signals, and they cannot be matched by name"
            )
        if len(both) > len(trained.inputs):  # with targets among them, they come as in training
            both = [name for name in trained.columns if name in found]
        found = dict.fromkeys(found) | dict(zip(both, numbers, strict=True))
    targets = [found[name] for name in trained.targets]
    roles = Roles(
        columns=list(table.kinds),
        named=table.has_header,
        inputs=[found[name] for name in trained.inputs],
        targets=targets if all(targets) else [],
        label=label,
        time=time and time.columns,
        sequence=sequence,
        cases=table.cases,
    )
    used = {*busy, *roles.inputs, *roles.targets, label}
    return Account(
        table, roles, order, {n: "not the design's" for n in table.kinds if n not in used}
    )


def roles_of(design: Design) -> Roles:
    """A design's roles. One from Python, or from before roles were saved, has them in part."""
    settings = design.settings
    roles = design.roles or Roles(
        named=bool(settings.get("named_inputs")),
        label=settings.get("label_column"),
        sequence=filter(None, [settings.get("sequence_column")]),
    )
    inputs, targets = ([c.name for c in side] for side in (design.inputs, design.outputs))
    if design.core.ports.meaning is Meaning.ALARM:
        return roles.replace(inputs=inputs, targets=())
    if targets and design.core.ports.per_sequence:  # a sequence's number is read as a label is
        return roles.replace(inputs=inputs, targets=(), label=targets[0])
    return roles.replace(inputs=inputs, targets=targets)


def _arranged(
    table: Table, choices: Choices, trained: Roles | None, taken: Collection[str]
) -> tuple[Table, Time | None, list[str], Order]:
    """The time and the sequences: as the user says, else as in training, else as they seem."""
    if table.cases:
        return table, None, [CASE], arrange(table, [CASE], None)

    alike = trained and (trained.named or trained.columns == tuple(table.kinds))

    def told(choice: str | None, before: tuple[str, ...] | None) -> list[str] | None:
        if choice:
            return [] if is_none(choice) else table.select(choice)
        again = [same_name(table.kinds, name) for name in before or ()]
        return list(filter(None, again)) if alike and before is not None and all(again) else None

    sequence = told(choices.sequence, trained.sequence if trained and trained.sequence else None)
    sequence = named_sequence(table, taken) if sequence is None else sequence
    columns = told(choices.time, trained.time if trained else None)
    filled = table.cells.notna().any(axis=1) if table.cells.iloc[:, 0].hasnans else None
    kept = table
    if filled is not None and not filled.all():
        count, line = (~filled).sum(), filled.idxmin()
        notes = [*table.notes, f"{count:,} empty row(s) are left out, from line {line}"]
        kept = replace(table, cells=table.cells[filled], notes=notes)
    if columns is None:
        time = find_time(kept, {*taken, *sequence}, choices.dates)
    else:
        time = told_time(kept, columns, choices.dates) if columns else None
    if not (time or sequence):  # then nothing but such a row shows that a step is missing
        kept = table
    if not is_none(choices.sequence):
        sequence = explained(kept, sequence, time, taken)
    return kept, time, sequence, arrange(kept, sequence, time)


def label_column(table: Table, trained_with: str | None) -> str | None:
    """The column that held the labels in training, or else one that is named as if it did."""
    names = list(table.kinds)
    if table.cases:
        return names[-1] if names[-1] != CASE else None
    usual = next((name for name in names if named(LABEL, name)), None)
    return same_name(names, trained_with) or usual if trained_with else usual


def _steady(table: Table, order: Order, name: str) -> bool:
    """Whether a column never changes within a sequence."""
    codes = table.codes(name)[0][order.rows]
    highest = np.maximum.reduceat(codes, order.starts)
    lowest = np.minimum.reduceat(np.where(codes < 0, len(codes), codes), order.starts)
    return bool((highest <= lowest).all())


def _why_unused(table: Table, order: Order, name: str) -> str | None:
    """Why a column is no signal, unless the user says that it is."""
    kind = table.kinds[name]
    if table.cases and kind == "number":
        return None
    if kind not in NUMERIC:
        return {"missing": "empty", "date": "dates or times", "text": "text"}[kind]
    values = table.values(name)
    known = values[~gaps] if (gaps := np.isnan(values)).any() else values
    if len(known) < NEARLY_EMPTY * len(table):
        return "nearly empty" if len(known) else "empty"
    if len(known) > 1 and known.min() == known.max() and np.isfinite(known[0]):
        return "constant"
    if len(table.kinds) == 1:  # a lone ramp is a signal, and so is a `time` that varies
        lone = named(CLOCK, name) or named(COUNTER, name)
        return (
            "a counter"
            if lone and abs(np.sign(changes(known)).sum()) == len(known) - 1 > 0
            else None
        )
    if named(CALENDAR, name) or (kind == "number" and counts(table, name, order.rows)):
        return "a counter"
    grouping = named(GROUP, name) and len(order.starts) > 1 and _steady(table, order, name)
    if named(IDENTIFIER, name) or named(SUBJECT, name) or grouping:
        return "an identifier" if (known == np.rint(known)).all() else None
    return None


def _signals(table: Table, unused: dict[str, str | None]) -> list[str]:
    """The default inputs. Sparse or constant columns serve only if there are no others."""
    for reasons in ([None], ["nearly empty"], ["constant"]):
        if names := [name for name, why in unused.items() if why in reasons]:
            return names
    listed = ", ".join(f"{name!r}: {why}" for name, why in list(unused.items())[:8])
    raise InputError(
        f"{table.source} has only columns that count time or hold no signal"
        f"{f' ({listed})' * bool(listed)}: name a signal with --inputs"
    )


def _partner(names: Collection[str], name: str) -> tuple[str, str] | None:
    """For a name like `rx_I`, the name `rx_Q` if that is there, and what the two share."""
    for pattern in _COMPLEX:
        if parts := pattern.fullmatch(name):
            other = parts[1] + _IMAGINARY[parts[2].lower()] + parts[3]
            if partner := same_name(names, other):
                return partner, (parts[1] + parts[3]).strip(" ._-()")
    return None


def _stems(table: Table) -> dict[str, list[str]]:
    """So that `--inputs rx` takes both `rx_I` and `rx_Q`."""
    found = {name: _partner(table.kinds, name) for name in table.kinds}
    return {pair[1]: [name, pair[0]] for name, pair in found.items() if pair and pair[1]}


def _pairs(table: Table, used: list[str], choice: str | None) -> list[tuple[str, str]]:
    """The I and Q columns. By name alone they are alike in size: I may be a current."""
    if choice:
        names = [] if is_none(choice) else table.select(choice.replace(":", ","))
        if len(names) % 2 or len(set(names)) < len(names) or not {*names} <= {*used}:
            raise InputError("--complex takes pairs of inputs or targets, as in I1:Q1,I2:Q2")
        return list(zip(names[::2], names[1::2], strict=True))
    found = {name: _partner(dict.fromkeys(used), name) for name in used}
    pairs = [(name, pair[0]) for name, pair in found.items() if pair]

    def alike(pair: tuple[str, str]) -> bool:
        sizes = np.sqrt(np.nanmean(table.numbers(pair, gaps=True) ** 2, axis=0))
        return pair[1].endswith(".im") or bool(sizes.max() <= 4 * sizes.min())

    return list(filter(alike, pairs))


def _side_by_side(names: list[str], pairs: list[tuple[str, str]]) -> list[str]:
    for real, imaginary in pairs:
        if real in names and imaginary in names:
            names = [name for name in names if name != imaginary]
            names.insert(names.index(real) + 1, imaginary)
    return names
