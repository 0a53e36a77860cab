"""How one table is read, and the data that gives."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bitpond.host.dataset import Dataset, Origin
from bitpond.host.tables.choices import DECIMAL_MARKS, SEPARATORS
from bitpond.host.tables.names import LABEL, named
from bitpond.host.tables.table import Table
from bitpond.model import InputError, Roles
from bitpond.model.base.spec import Floats

from .order import Order

LISTED = 8


@dataclass(frozen=True)
class Account:
    """A table, its columns' roles, its rows' order, and why each other column is `unused`."""

    table: Table
    roles: Roles
    order: Order
    unused: dict[str, str]

    def dataset(self, with_targets: bool = True) -> Dataset:
        """A missing input holds its last value, and a missing target is NaN."""
        table, roles, (rows, starts) = self.table, self.roles, (self.order.rows, self.order.starts)
        notes = [f"{table.source}: {note}" for note in table.notes] + self.order.notes
        values = table.numbers(roles.inputs, gaps=True).take(rows, axis=0)
        inputs = self._held(values, notes)
        learnt: dict[str, Any] = {}
        if with_targets and roles.targets:
            same = roles.targets == roles.inputs
            targets = values.copy() if same else table.numbers(roles.targets, gaps=True)[rows]
            notes += self._missing(
                targets, roles.targets, "target", "are neither fitted nor scored"
            )
            learnt = {"target_names": list(roles.targets), "targets": np.split(targets, starts[1:])}
        elif with_targets and roles.label:
            learnt = self._labels(roles.label)
        keys = [] if table.cases else [*(roles.time or ()), *roles.sequence]
        facts = self._facts(notes)
        origin = Origin(
            table.source,
            rows,
            table.cells[list(dict.fromkeys(keys))],
            facts,
            _told(table.source, facts),
        )
        sequences = np.split(inputs, starts[1:])
        return Dataset(list(roles.inputs), sequences, roles=roles, origin=origin, **learnt)

    def _held(self, values: Floats, notes: list[str]) -> Floats:
        """Before a sequence's first value there is none to hold, so that one stands in."""
        if not np.isnan(values).any():
            return values
        notes += self._missing(values, self.roles.inputs, "input", "hold the last value")
        keys = np.searchsorted(self.order.starts, np.arange(len(values)), "right")
        held = pd.DataFrame(values).groupby(keys).ffill().groupby(keys).bfill().to_numpy(copy=True)
        if (empty := np.argwhere(np.isnan(held))).size:
            row, name = self.order.rows[empty[0, 0]], self.roles.inputs[empty[0, 1]]
            raise InputError(f"{self.table.place(row)}: column {name!r} is empty from here on")
        return np.asarray(held)

    def _missing(self, values: Floats, names: Any, role: str, fate: str) -> list[str]:
        if not np.isnan(values).any():
            return []
        gaps = np.argwhere(np.isnan(values))
        place, name = self.table.place(self.order.rows[gaps[0, 0]]), names[gaps[0, 1]]
        return [f"{place}, column {name!r} is missing: {len(gaps):,} such {role} value(s) {fate}"]

    def _labels(self, name: str) -> dict[str, Any]:
        """A class for each row, a class for each sequence, or a number for each sequence."""
        table, (rows, starts) = self.table, (self.order.rows, self.order.starts)
        codes, classes = table.codes(name)
        codes, spelt = codes[rows], np.array([*classes, None], object)
        own = np.maximum.reduceat(codes, starts)
        changes = (codes >= 0) & (codes != own.repeat(np.diff(starts, append=len(rows))))
        if changes.any():
            return {"row_labels": np.split(spelt[codes], starts[1:])}
        if (own < 0).all():
            return {}
        if (own < 0).any():
            raise InputError(f"{table.place(rows[starts[own.argmin()]])}, column {name!r} is empty")
        declared = (table.form["format"], name) == (".ts", "target")
        many = declared or len(classes) > max(4, len(starts) / 2)
        if table.kinds[name] == "number" and many and not named(LABEL, name):
            values = np.fmax.reduceat(table.numbers([name], gaps=True)[rows, 0], starts)
            return {"values": values.tolist(), "target_names": [name]}
        return {"labels": spelt[own].tolist()}

    def _facts(self, notes: list[str]) -> dict[str, Any]:
        form = dict(self.table.form)
        for part, words in (("separator", SEPARATORS), ("decimal", DECIMAL_MARKS)):
            if part in form:
                form[part] = {mark: word for word, mark in words.items()}.get(
                    form[part], form[part]
                )
        roles = self.roles.model_dump(mode="json", exclude={"named", "cases"})
        if self.table.cases:
            roles |= {"sequence": [], "label": form.pop("label_column", roles["label"])}
        sizes = {"rows_read": len(self.table), "sequences": len(self.order.starts)}
        form.setdefault("sample_rate", self.order.rate or None)
        return form | sizes | roles | {"unused": self.unused, "notes": notes}


def _told(source: str, facts: dict[str, Any]) -> list[str]:
    """The account in a few lines."""
    form = [facts.get("encoding") or facts["format"]]
    form += [facts["format"]] * ("encoding" in facts and facts["format"] != "text")
    form += [f"part {facts['part']}"] if "part" in facts else []
    if facts.get("separator", "none") != "none":
        form.append(f"{facts['separator']}-separated")
    if "header" in facts:
        form.append(f"decimal {facts['decimal']}")
        form.append(f"names on line {facts['header']}" if facts["header"] else "no header")
        if facts["first_line"] > (facts["header"] or 0) + 1:
            form.append(f"data from line {facts['first_line']}")
    form += ["a sequence in each row"] * ("rows" in facts)
    count = facts["sequences"]
    size = f"{facts['rows_read']:,} rows" + f" in {count:,} sequences" * (count > 1)
    if (rate := facts["sample_rate"] or 0) >= 1:
        size += f", {rate:,.6g} a second"
    roles = {role: facts[role] for role in ("time", "sequence", "label")}
    roles |= {"complex": [":".join(pair) for pair in facts["complex"]]}
    listed = [f"{role}: {_listed(names)}" for role, names in roles.items() if names]
    lines = [f"Read {source}: {size} ({', '.join(form)})."] + [f"  {'; '.join(listed)}"] * bool(
        listed
    )
    reasons: dict[str, list[str]] = {}
    for name, why in facts["unused"].items():
        reasons.setdefault(why, []).append(name)
    unused = "; ".join(f"{_listed(names)} ({why})" for why, names in reasons.items())
    return lines + [f"  left out: {unused}"] * bool(unused)


def _listed(names: list[str] | str) -> str:
    names = [names] if isinstance(names, str) else names
    shown = ", ".join(textwrap.shorten(name, 60) for name in names[:LISTED])
    return shown + f" and {len(names) - LISTED:,} more" * (len(names) > LISTED)
