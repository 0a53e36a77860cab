"""Sums of words with constant weights: shifts, and a tree of adders with a register after each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from .graph import Add, Constant, Dot, Word, constant, trailing_zeros

Terms = Iterable[tuple[Word, Any]]
"""Words, each with its integer weight."""


class Part(NamedTuple):
    """Something that is still to be added, or to be subtracted."""

    word: Word
    negative: bool


def signed_digits(value: int) -> Iterator[tuple[int, bool]]:
    """The fewest powers of two that make a number: each one's exponent, and if it is negative."""
    while value:
        place = trailing_zeros(value)
        negative = value >> place & 3 == 3
        yield place, negative
        value += 1 << place if negative else -1 << place


def total(terms: Terms, offset: int = 0, drop: int = 0) -> Word:
    """(The weighted sum + `offset`) >> `drop`, exactly. What arrives first is added first."""
    weights, offset = _merged(terms, int(offset))
    if not weights:
        return constant(offset >> drop)
    low, high = _bounds(weights.items())
    parts = [
        Part(word << place, negative)
        for word, weight in weights.items()
        for place, negative in signed_digits(weight)
    ]
    finest = min(drop, *(part.word.shift for part in parts))
    pending = offset >> finest << finest
    while len(parts) > 1 or pending or parts[0].negative:
        parts = _trimmed(parts, min(drop, trailing_zeros(pending)) if pending else drop)
        now = sorted(part.word.op.depth for part in parts)[:2][-1]
        ready = sorted((p for p in parts if p.word.op.depth <= now), key=lambda p: p.word.shift)
        parts = [part for part in parts if part.word.op.depth > now]
        if len(ready) % 2 and (pending or len(ready) == 1):  # in place of a register that waits
            ready, pending = [*ready, Part(constant(pending), False)], 0
        parts += [*map(_added, ready[::2], ready[1::2]), *ready[len(ready) & ~1 :]]
    return within(parts[0].word >> drop, low + offset >> drop, high + offset >> drop)


def shared_total(terms: Terms, offset: int, drop: int, period: int) -> Word:
    """The same for 16-bit words and weights, with a multiplier for every `period` of them."""
    busy = sorted(((word, int(w)) for word, w in terms if w), key=lambda term: term[0].op.depth)
    dots = []
    for start in range(0, len(busy), period):
        words, weights = zip(*(group := busy[start : start + period]), strict=True)
        low, high = _bounds(group)
        dots.append((Word(Dot(words, low, high, weights)), 1))
    return total(dots, offset, drop)


def within(word: Word, low: int, high: int) -> Word:
    """A sum that is known to stay within some bounds, with no bits beyond them."""
    op = word.op
    if not isinstance(op, Add) or word.lag:
        return word
    low = max(op.low, low >> word.shift << word.drop)
    high = min(op.high, ((high >> word.shift) + 1 << word.drop) - 1)
    same = (low, high) == (op.low, op.high)
    return word if same else replace(word, op=replace(op, low=low, high=high))


def wrapped(word: Word, bits: int) -> Word:
    """A word's low bits, as an unsigned number."""
    if word.low >= 0 and word.high >> bits == 0:
        return word
    if isinstance(word.op, Add) and word == Word(word.op):
        return Word(replace(word.op, low=0, high=(1 << bits) - 1))
    return Word(Add((word, constant(0)), 0, (1 << bits) - 1, False))


def _merged(terms: Terms, offset: int) -> tuple[dict[Word, int], int]:
    weights = Counter[Word]()
    for word, weight in terms:
        if isinstance(word.op, Constant) and word.low == word.high:
            offset += word.low * int(weight)
        else:
            weights[word.bare] += int(weight) << word.shift
    return {word: weight for word, weight in weights.items() if weight}, offset


def _bounds(terms: Iterable[tuple[Word, int]]) -> tuple[int, int]:
    ends = [(word.low * weight, word.high * weight) for word, weight in terms]
    return sum(map(min, ends)), sum(map(max, ends))


def _trimmed(parts: list[Part], drop: int) -> list[Part]:
    """Bits that no other part reaches down to, and that will be dropped, can carry nothing."""
    (word, negative), *others = sorted(parts, key=lambda part: part.word.shift)
    unseen = min([drop, *(part.word.shift for part in others[:1])])
    return parts if negative else [Part(word >> unseen << unseen, False), *others]


def _added(first: Part, second: Part) -> Part:
    (a, negative), (b, _) = sorted([first, second], key=lambda part: part.negative)
    subtract = first.negative != second.negative
    shift = min((word.shift for word in (a, b) if word.low or word.high), default=0)
    a, b = a >> shift, b >> shift
    low, high = _bounds([(a, 1), (b, -1 if subtract else 1)])
    return Part(Word(Add((a, b), low, high, subtract), shift=shift), negative)
