"""Tables with a whole sequence in each row, as in the UCR archive."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from bitpond.host.tables.cells import NUMERIC
from bitpond.host.tables.choices import Choices
from bitpond.host.tables.names import LABEL, named
from bitpond.host.tables.table import Table, case_table
from bitpond.model import InputError, Roles
from bitpond.model.base.spec import Floats
from bitpond.model.network.spec import MAX_CHANNELS

LEAST_STEPS = 12


def as_cases(table: Table, choices: Choices, roles: Roles | None) -> Table:
    """The table with a row for each step, if it is one of sequences; else the table as it is.

    It is if it has a column of classes at one end, and the rest is smoother along than down, or
    no row follows from the one above it.
    """
    names, told = list(table.kinds), choices.rows == "sequences"
    trained = bool(roles and roles.cases and len(names) >= LEAST_STEPS // 2)
    unsaid = not (choices.rows or choices.inputs or choices.sequence or choices.time)
    if table.cases or not (told or (unsaid and (trained or len(names) > LEAST_STEPS))):
        return table
    ends = [name for name in (names[0], names[-1]) if _holds_classes(table, name, trained)]
    given = table.select(choices.targets) or [name for name in names if named(LABEL, name)] or ends
    label = given[0] if given else None
    steps = [name for name in names if name != label and table.kinds[name] in (*NUMERIC, "missing")]
    alike = len({re.sub(r"[\d.]+", "", name) for name in steps}) == 1
    if not told and not (alike and (trained or (label in ends and _runs_along(table, steps)))):
        if not roles and len(steps) > max(MAX_CHANNELS, len(table)):
            raise InputError(
                f"{table.source} has {len(table):,} row(s) of {len(names):,} columns, and each row "
                "is taken as a step: transpose it, or give --rows sequences"
            )
        return table
    if not steps:
        raise InputError(f"{table.source} has no columns of numbers to be a sequence's steps")
    others = [name for name in names if name != label and name not in steps]
    notes = table.notes + [f"column {name!r} is left out: it holds no numbers" for name in others]
    cases = case_table(
        list(table.numbers(steps, gaps=True)[:, :, None]),
        table.cells[label].rename("label") if label else None,
        table.source,
        "",
        table.cells.index,
        notes=notes,
    )
    return replace(cases, form=table.form | {"rows": "sequences", "label_column": label})


def _holds_classes(table: Table, name: str, trained: bool) -> bool:
    codes, classes = table.codes(name)
    whole = table.kinds[name] == "number" and all(isinstance(value, int) for value in classes)
    few = trained or 1 < len(classes) <= len(table) / 2
    return bool(few and codes.min() >= 0 and (whole or table.kinds[name] in ("text", "flag")))


def _runs_along(table: Table, steps: list[str]) -> bool:
    if not table.has_header and re.search("_(TRAIN|TEST)$", Path(table.source).stem):
        return True
    values = np.column_stack([table.values(name)[:1000] for name in steps])
    values[np.isinf(values)] = np.nan

    def change(later: Floats, earlier: Floats) -> float:
        return float(np.nansum(np.abs(later - earlier)) / max(1, later.size))

    along, down = change(values[:, 1:], values[:, :-1]), change(values[1:], values[:-1])
    shuffled = np.random.default_rng(0).permutation(values)
    unrelated = len(steps) >= 2 * LEAST_STEPS and down > 0.7 * change(shuffled[1:], shuffled[:-1])
    return unrelated or along < 0.8 * down
