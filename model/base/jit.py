"""Compiling with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba, and keep the machine code between runs."""
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def borrowing(function: Function) -> Function:
    """The same for a function that makes no array, and so need not count references to any."""
    options: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """Compile into each compiled caller."""
    return cast(Function, numba.njit(inline="always")(function))
