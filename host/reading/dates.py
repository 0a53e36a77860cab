"""Dates and times of day as seconds."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from bitpond.host.tables.choices import DATE_ORDERS
from bitpond.model.base.spec import Floats

MINUTE, HOUR, DAY = 60, 3600, 86400
LATEST_YEAR = 2050
"""A year of two digits is taken to lie in the hundred years before this."""
_CLOCK = re.compile(
    r"(?:^|[\sT,_]+)(\d+):(\d\d)(?::(\d\d))?(?:[.,:](\d+))?\s*([ap]\.?m\.?)?\s*"
    r"(?:z|utc|gmt)?(?:([-+]\d\d):?(\d\d))?(?:\s*(?-i:[A-Z]{3,4})\b)?",
    re.IGNORECASE,
)
_LAYOUTS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y", "ymd": "%Y %m %d"}


def is_time_of_day(cell: str) -> bool:
    """Whether a cell gives a time and no date."""
    return bool(_CLOCK.fullmatch(cell.strip()))


def readings(column: Any, order: str | None) -> dict[str, Floats]:
    """A column of dates in each order of day, month and year that reads most of its cells.

    Seconds since 1970, or since midnight for a time of day, and NaN where a cell is unreadable.
    """
    first = str(column.loc[column.first_valid_index()]).strip()
    if re.match(r"\d{4}(-\d\d|\d{4}T)", first):
        seconds = _seconds(pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True))
        if not np.isnan(seconds).any():
            return {"ymd": seconds}
    codes, cells = pd.factorize(column.to_numpy(object))
    dates, clocks = zip(*map(_parted, map(str, cells)), strict=True)
    days, texts = pd.factorize(np.array(dates, object))
    found = {
        order: np.append(_days(list(texts), order)[days] + clocks, np.nan)[codes]
        for order in ([order] if order else DATE_ORDERS)
    }
    fewest = min(np.isnan(seconds).sum() for seconds in found.values())
    return {order: s for order, s in found.items() if np.isnan(s).sum() == fewest}


def unpacked(numbers: Floats) -> Floats | None:
    """Numbers like 20240131, with the time of day after it or the day left off, as seconds."""
    digits = len(f"{numbers[0]:.0f}")
    if digits not in (6, 8, 10, 12, 14) or not np.array_equal(
        numbers, np.rint(numbers.clip(0, 1e14))
    ):
        return None
    padded = (numbers * 10.0 ** (14 - digits) + 1e6 * (digits == 6)).astype(np.int64)
    year, month, day = padded // 10**10, padded // 10**8 % 100, padded // 10**6 % 100
    clock = packed_clock(padded % 10**6)
    valid = (
        (year >= 1800) & (year <= 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    )
    if clock is None or not valid.all():
        return None
    return month_start(year, month) + (day - 1) * DAY + clock


def repacked(numbers: Floats, order: str | None) -> list[Floats]:
    """Dates like 240131, 31012024 or 013124 as seconds, in each order that they could have."""
    size, ways = 100 if numbers.max() < 1e6 else 10_000, []
    for way in [order] if order else DATE_ORDERS:
        if way == "ymd":
            year, (month, day) = numbers // 10_000, divmod(numbers % 10_000, 100)
        else:
            year, (month, day) = (
                numbers % size,
                divmod(numbers // size, 100)[:: -1 if way == "dmy" else 1],
            )
        year = LATEST_YEAR - (LATEST_YEAR - year) % 100 if size == 100 else year
        ways.append(unpacked(year * 10_000 + month * 100 + day))
    return [way for way in ways if way is not None]


def packed_clock(numbers: Any) -> Floats | None:
    """Numbers like 235959.5 as seconds."""
    hours, minutes, seconds = numbers // 10**4, numbers // 100 % 100, numbers % 100
    valid = numbers.min() >= 0 and hours.max() <= 24 and max(minutes.max(), seconds.max()) < 60
    return np.asarray(hours * HOUR + minutes * MINUTE + seconds, float) if valid else None


def month_start(year: Any, month: Any) -> Floats:
    """The seconds since 1970 at which each month began."""
    months = np.asarray((year - 1970) * 12 + month - 1, np.int64).astype("datetime64[M]")
    return months.astype("datetime64[s]").astype(float)


def _parted(cell: str) -> tuple[str, float]:
    """A cell's date as text, and its time of day."""
    if not (clock := _CLOCK.search(cell := cell[:100])):
        return cell.strip(), 0
    hours, minutes, seconds, fraction, half, zone, zone_minutes = clock.groups()
    if fraction and not seconds:  # as a stopwatch shows it
        hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half[0] in "pP") if half else int(hours)
    time = hour * HOUR + int(minutes) * MINUTE + float(f"{seconds or 0}.{fraction or 0}")
    if zone:
        time -= int(zone) * HOUR + int(zone[0] + zone_minutes) * MINUTE
    return f"{cell[: clock.start()]} {cell[clock.end() :]}".strip(), time


def _days(texts: list[str], order: str) -> Floats:
    """Dates without a time. An empty one, of a cell that has only a time, is day 0."""
    if texts == [""]:
        return np.zeros(1)
    typical = texts[len(texts) // 2]
    if re.fullmatch(r"\d{1,4}([-/.])\d\d?\1\d{1,4}", typical):
        spelt = [_with_century(re.split(r"[-/.]", text), order) for text in texts]
        return _seconds(pd.to_datetime(spelt, format=_LAYOUTS[order], errors="coerce"))
    if re.fullmatch(r"\d{4}[- ]?W\d\d", typical):
        spelt = [re.sub(r"\D+", " ", text) + " 1" for text in texts]
        return _seconds(pd.to_datetime(spelt, format="%G %V %u", errors="coerce"))
    spelt = [re.sub(r"(?<=^\d{4})M|(?<=^\d{4}) (?=Q)", "-", text) for text in texts]
    spelt = [re.sub(r"^(Q\d)\W(\d{4})$", r"\2\1", text) for text in spelt]
    if re.fullmatch(r"[A-Za-z]{3}-\d\d", typical):  # a spreadsheet's month and year
        spelt = [f"1-{text}" for text in spelt]
    with warnings.catch_warnings(action="ignore"):
        return _seconds(pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True))


def _with_century(parts: list[str], order: str) -> str:
    at = order.index("y")
    if len(parts) == 3 and len(parts[at]) == 2 and parts[at].isdecimal():
        parts[at] = str(LATEST_YEAR - (LATEST_YEAR - int(parts[at])) % 100)
    return " ".join(parts)


def _seconds(dates: Any) -> Floats:
    moments = pd.DatetimeIndex(dates).tz_localize(None).to_numpy("datetime64[us]")
    return np.asarray((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))
