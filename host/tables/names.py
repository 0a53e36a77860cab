"""Finding columns by what users call them, and what a name says of its column."""

import re
from collections.abc import Collection, Sequence

from bitpond.model import InputError

TIME = re.compile(
    r"time( ?stamp)?|date( ?time)?|step|millis|micros|unix( ?time(stamp)?)?|zeit|datum"
)
CLOCK = re.compile(
    r"(\w+ )*(time( ?stamp)?|date( ?time)?|ticks?)|time \w+|\w+ at|ts|ds|sec(ond)?s?|ms|epoch"
    r"|elapsed|utc|stamp|created|when|m?jd"
)
"""Columns so named give the time if they keep rising or falling."""
COUNTER = re.compile(
    r"(\w+ )*(index|idx|counter)|t|n|no|nr|#|id|row|frame|seq|cycle|count|period|unnamed: 0"
    r"|(samples?|record|packet)( n[or])?"
)
"""These might be signals too, so they must also step evenly or come first."""
CALENDAR = re.compile(r"years?|quarter|month|week(day)?|day( of \w+)?|hour|minute")
SEQUENCE = re.compile(r"(sequence|seq|case|trial|recording)( ?(id|no))?")
SUBJECT = re.compile(
    r"(subject|participant|patient|person|user|session|run|series|experiment|unique)"
    r"( ?(id|no|nr|number))?"
)
GROUP = re.compile(
    rf"{SUBJECT.pattern}|(device|sensor|station|store|site|machine|engine|unit|node|channel|batch"
    r"|rep(etition)?)( ?(no|nr|number))?"
)
IDENTIFIER = re.compile(r"(.+ )?(id|uuid)|serial( n\w+)?")
LABEL = re.compile(r"label|class")


def stem(name: str) -> str:
    """A name in plain lower-case words, without its unit."""
    words = plain(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", name[:200]))
    return re.sub(r"\s*(?<=.)[(\[,/].*| ([mun]?s|sec|utc)$", "", words)


def plain(name: str) -> str:
    """A name in any letter case and spacing."""
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def named(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a name is one of a kind."""
    return bool(pattern.fullmatch(stem(name)))


def default_names(count: int) -> list[str]:
    """What the columns of a table without a header are called."""
    return [f"column{n + 1}" for n in range(count)]


def same_name(names: Collection[str], name: str) -> str | None:
    """The one column of that name, in any letter case."""
    matches = [name] if name in names else [n for n in names if plain(n) == plain(name)]
    return matches[0] if len(matches) == 1 else None


def lookup(names: Sequence[str], typed: str) -> str | None:
    """A column as a user may type it: by name, by position from 1, or without its unit."""
    if found := same_name(names, typed):
        return found
    if typed.isdecimal():
        return names[int(typed) - 1] if 1 <= int(typed) <= len(names) else None
    matches = [name for name in names if stem(name) == plain(typed)]
    return matches[0] if len(matches) == 1 else None


def no_column(names: Sequence[str], name: str, source: str) -> InputError:
    """The error for a column that is not there."""
    listed = ", ".join(map(repr, names[:20])) + ", ..." * (len(names) > 20)
    return InputError(f"{source} has no column {name!r}: its columns are {listed}")
