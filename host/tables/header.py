"""Finding the columns' names among the lines above a table."""

import re

from .cells import Kind
from .lines import COMMENT, ONE_COLUMN, SPACES, mostly, split
from .names import TIME, named

_UNIT = re.compile(
    r"[\[(].*[\])]|[munµk]?(s|v|a|hz|g|m|w|wh|pa|n|l)(/\w+)?|(milli)?(sec(ond)?|volt|amp|watt)s?"
    r"|.*[°%].*|deg\w*( ?[cf])?|[cfk]|celsius|kelvin|percent|[hk]pa|m?bar|psi|rpm|ppm|db\w?|utc|ts"
    r"|rn|yr|mo|dy|hr|mn|[ymdhs]{2,4}([-/.: ]+[ymdhs]{2,4})+|units?"
    r"|float\d*|double|int(eger)?\d*|string|counts|avg|smp|tot|-",
    re.IGNORECASE,
)
PROSE = frozenset(["of", "in", "the", "from", "for", "and", "at", "on", "by", "with", "to", "is"])


def names_in(line: str, separator: str, width: int) -> list[str]:
    """A line as names. Between spaces, a name may have spaces of its own, or a unit."""
    line = re.sub(r"^\s*(#+|%|//)(?![,;\t|])\s*", "", line)
    if line[:1] == line[-1:] == '"' and len(whole := split(line, ONE_COLUMN)) == 1 < width:
        line = whole[0] if len(split(line, separator)) == 1 else line  # quoted as one cell
    names = split(line, separator)
    if separator == SPACES and len(names) > width:
        ways = re.split(r"\s{2,}|\t", line.strip()), re.split(r"\s+(?![\[(])", line.strip())
        names = next((way for way in ways if len(way) == width), names)
    return [re.sub(r"""^(['"\u201c])(.*)['"\u201d]$""", r"\2", name).strip() for name in names]


def find_header(
    above: dict[int, list[str]], lines: dict[int, str], separator: str, kinds: list[Kind]
) -> tuple[int | None, list[str]]:
    """The line that has the names, among titles, units and remarks, and those names."""
    width, used = len(kinds), [c for c, kind in enumerate(kinds) if kind != "missing"]
    dates = [c for c in used if kinds[c] == "date"]

    def could_be(n: int) -> bool:
        row, remark = above[n], bool(COMMENT.match(lines[n]))
        if len(row) <= used[-1] or not (row[used[-1]] or mostly([bool(row[c]) for c in used])):
            return False
        wider = any(row[width:])
        if separator == SPACES and (remark or wider):
            last = all(m <= n or len(above[m]) == width for m in above)
            return last and not (remark and wider) and not PROSE & {*row} and len(row) < 2 * width
        return not (remark and (wider or (width == 1 and " " in row[0])))

    found = [n for n in above if could_be(n)]
    plain = [n for n in found if not COMMENT.match(lines[n])]
    found = plain if plain and not is_units(above[plain[0]]) else found
    if not found:
        return None, []
    n = found.pop()
    while found and found[-1] == n - 1:
        upper = above[found[-1]]
        timed = [any(named(TIME, row[c]) for c in dates) for row in (upper, above[n])]
        described = timed == [True, False] and all(upper[c] for c in used)
        if not (described or is_units(above[n]) or _repeats(above[n], used)):
            break
        if _repeats(upper, used) and not is_units(above[n]):  # as Close,Close over A,B
            return n, [f"{a} {b}".strip() for a, b in zip(upper, above[n], strict=False)]
        if not is_units(upper) or len(found) > 1:
            n = found.pop()
        else:
            break
    index = [row[0] for m, row in above.items() if m > n and named(TIME, row[0])]
    return n, index[-1:] + above[n][1:] if index else above[n]


def is_units(row: list[str]) -> bool:
    """Whether a row gives units or types, and so no names."""
    return mostly([bool(_UNIT.fullmatch(cell[:100])) for cell in row if cell])


def _repeats(row: list[str], used: list[int]) -> bool:
    return len({row[c] for c in used}) < len(used)
