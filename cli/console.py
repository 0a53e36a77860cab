"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

LOG_SECONDS = 5


def show(as_json: bool, result: dict[str, Any], text: str) -> None:
    """Print a command's result, for a program or for a person."""
    print(json.dumps(_finite(result), default=str) if as_json else _printable(text), flush=True)


def tell(kind: str, message: object) -> None:
    """Print an error or a warning, on one line."""
    print(f"{kind}: {_printable(' '.join(str(message).splitlines()))}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[..., None]]:
    """A live line on a terminal. In a log, a line for each stage and every few seconds of it."""
    if not sys.stderr.isatty():
        last = ("", 0.0)

        def log(stage: str, share: float | None = None) -> None:
            nonlocal last
            if stage != last[0] or (share and time.monotonic() > last[1] + LOG_SECONDS):
                print(f"{stage}: {share:.0%}" if stage == last[0] else stage, file=sys.stderr)
                last = (stage, time.monotonic())

        yield log
        return
    from rich import progress as bars
    from rich.console import Console

    columns = [bars.SpinnerColumn(), bars.TextColumn("{task.description}", markup=False)]
    columns += [bars.TaskProgressColumn(), bars.TimeElapsedColumn()]
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as live:

        def draw(stage: str, share: float | None = None) -> None:
            for task in live.tasks:
                if task.description == stage:
                    live.update(task.id, completed=share)
                    return
                live.remove_task(task.id)
            live.add_task(stage, total=None if share is None else 1.0001)

        draw("Starting")
        yield draw


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
