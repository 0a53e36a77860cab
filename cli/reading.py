"""The options that say how a data file is read, which every command that reads one has."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeAlias

from .options import grouped

Reading: TypeAlias = dict[str, Any]
"""The options that were given, by the names of the reader's `Choices`."""

_OPTIONS = {
    "sequence": ("COLS", "The column(s) that tell sequences apart, or none."),
    "time": ("COLS", "The column(s) of the time, coarsest first; or none, for the file's order."),
    "dates": ("ORDER", "dmy, mdy or ymd."),
    "header": ("LINE", "The line that has the names, or 0 if none has."),
    "separator": ("CHAR", "A character, or comma, semicolon, tab, bar, space or none."),
    "decimal": ("MARK", "point or comma."),
    "encoding": ("NAME", "For text that is not UTF-8, UTF-16 or Windows-1252."),
    "rows": ("WHAT", "What each row is: steps, or whole sequences as in the UCR archive."),
    "part": ("NAME", "A workbook's sheet; or train, val or test, of arrays named like X_train."),
}
_TYPES = {"header": int}
option = grouped("How the data are read (worked out, unless given)")


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command those options in place of its parameter `reading`, which collects them."""

    @wraps(command)
    def collecting(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, reading={n: value for n, value in given.items() if value is not None})

    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                _TYPES.get(name, str) | None,
                option(text, f"--{name}", metavar=metavar),
            ],
        )
        for name, (metavar, text) in _OPTIONS.items()
    ]
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for parameter in (added if own.name == "reading" else [own])
    ]
    collecting.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    collecting.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return collecting
