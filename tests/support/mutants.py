"""Cores that differ from another in one setting. The settings are read from the specs' fields."""

from contextlib import suppress

import numpy as np

from bitpond.model import InputError
from bitpond.model.base.spec import Spec


def settings(spec, path=()):
    """The path of every field that is not itself a spec, and of each spec that may be left out."""
    for name, field in type(spec).model_fields.items():
        value = getattr(spec, name)
        if isinstance(value, Spec):
            yield from settings(value, (*path, name))
        for n, item in enumerate(value if isinstance(value, tuple) else ()):
            yield from settings(item, (*path, name, n)) if isinstance(item, Spec) else ()
        if name != "kind" and (not isinstance(value, Spec) or field.default is None):
            yield (*path, name)


def value_at(spec, path):
    if not path:
        return spec
    return value_at(spec[path[0]] if isinstance(spec, tuple) else getattr(spec, path[0]), path[1:])


def with_value(spec, path, value):
    name, *rest = path
    if isinstance(spec, tuple):
        return (*spec[:name], with_value(spec[name], rest, value), *spec[name + 1 :])
    return spec.replace(**{name: with_value(getattr(spec, name), rest, value) if rest else value})


def mutants(core, path, seed=0):
    """The valid cores with one small change to a setting."""
    old = value_at(core, path)
    # A residue is a fraction of a weight's last bit, and shows only where it moves a carry.
    rng, residues = np.random.default_rng(seed), path[-1] == "residues"
    for value in [old ^ 1 << 15] if residues else _changes(old, rng):
        with suppress(InputError):
            yield with_value(core, path, value)


def _changes(value, rng):
    if isinstance(value, Spec):
        yield None
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, float):
        yield from (value * 0.9, value * 1.1)
    elif isinstance(value, int):
        yield from (value - 1, value + 1)
        yield from (value // 2, value * 2) * (value >= 4 and value.bit_count() == 1)
    elif isinstance(value, tuple):
        for place in rng.permutation(len(value)):
            before, item, after = value[:place], value[place], value[place + 1 :]
            yield from ((*before, other, *after) for other in _changes(item, rng))
            yield before + after
        yield from ((*value, added) for added in (0, 1, (0, 1)))
    elif value is not None:
        yield from _array_changes(value, rng)


def _array_changes(array, rng):
    """One entry moves by 1 if it is a count or a place, or else by 1/256 of the largest."""
    step = max(1, int(np.abs(array).max(initial=0)) >> 8)
    for place in rng.permutation(array.size)[:20]:
        for moved in (array.flat[place] + step, array.flat[place] - step, -array.flat[place]):
            if moved != array.flat[place]:
                (changed := array.copy()).flat[place] = moved
                yield changed
