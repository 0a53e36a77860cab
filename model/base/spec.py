"""The base of every design spec: frozen, validated plain data."""

from collections.abc import Iterable
from numbers import Integral
from typing import Annotated, Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, ValidationError

from .errors import InputError

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


def _frozen_integers(values: ArrayLike) -> Ints:
    array = np.array(values)
    if array.size and array.dtype.kind not in "iub":
        raise InputError("must hold integers")
    array = array.astype(np.int64, order="C")
    array.flags.writeable = False
    return array


IntArray: TypeAlias = Annotated[
    Ints, PlainValidator(_frozen_integers), PlainSerializer(lambda array: array.tolist())
]

Value = TypeVar("Value")
Later: TypeAlias = Annotated[Value, Field(exclude_if=lambda value: not value)]
"""A field added since format 1, whose default is None, 0 or empty.

At that default it is left out of files and IDs, so that earlier designs keep theirs.
"""


class Spec(BaseModel):
    """Immutable data, checked when it is made and compared by value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(first_problem(error)) from None

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.model_dump() == other.model_dump()

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**fields | changes)


def first_problem(error: ValidationError) -> str:
    """The first complaint in a validation error, on one line."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}: {message}" if problem["loc"] else message


def check_range(name: str, values: ArrayLike, low: float, high: float) -> None:
    """Refuse any value outside `low`..`high`, both included."""
    array = np.asarray(values)
    outside = array[~((array >= low) & (array <= high))]
    if outside.size:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {outside.flat[0]}")


def check_count(name: str, value: Any, low: int, high: int) -> None:
    """Refuse anything but a whole number in a range."""
    if not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    check_range(name, np.array(int(value), object), low, high)


def check_shape(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    """Refuse an array of another shape."""
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in (choices := list(choices)):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def signed_range(bits: int) -> tuple[int, int]:
    """The least and greatest two's complement numbers of a width."""
    return -(1 << bits - 1), (1 << bits - 1) - 1
