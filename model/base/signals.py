"""Users' arrays, checked and brought to one form: a list of (steps, channels) sequences."""

from typing import Any

import numpy as np

from .errors import InputError
from .spec import Floats


def is_sequence_list(signals: Any) -> bool:
    """Whether this is several sequences, rather than one series given row by row.

    Several sequences come as a 3-D array, or as a list of arrays or data frames. A list of plain
    lists is rows, unless they differ in length or hold lists themselves.
    """
    if not isinstance(signals, list | tuple):
        return getattr(signals, "ndim", 0) == 3
    if not signals or not hasattr(signals[0], "__len__"):
        return False
    plain_rows = isinstance(signals[0], list | tuple) and np.ndim(signals[0][:1]) == 1
    return not plain_rows or any(np.size(row) != len(signals[0]) for row in signals)


def is_complex(signals: Any) -> bool:
    """Whether a series, or the first of some sequences, holds complex numbers."""
    return bool(np.iscomplexobj(np.asarray(signals[0] if is_sequence_list(signals) else signals)))


def as_sequences(signals: Any, name: str = "X", channels: int | None = None) -> list[Floats]:
    """Finite, non-empty sequences that all have the same channels.

    A complex column becomes two channels: its real part, then its imaginary part.
    """
    if not is_sequence_list(signals):
        return [_as_series(signals, name, channels)]
    if not len(signals):
        raise InputError(f"{name} holds no sequences")
    channels = _as_series(signals[0], f"sequence 0 of {name}", channels).shape[1]
    return [_as_series(s, f"sequence {i} of {name}", channels) for i, s in enumerate(signals)]


def _as_series(values: Any, name: str, channels: int | None) -> Floats:
    series = _as_numbers(values, name)
    if series.ndim not in (1, 2):
        raise InputError(f"{name} must be (steps,) or (steps, channels), not {series.shape}")
    if not series.size:
        lacking = "feature" if len(series) else "sample"
        raise InputError(
            f"{name} has 0 {lacking}(s) (shape={series.shape}) while a minimum of 1 is required."
        )
    series = series.reshape(len(series), -1)
    if not np.isfinite(series).all():
        row, column = np.argwhere(~np.isfinite(series))[0]
        label = repr(values.columns[column]) if hasattr(values, "columns") else column
        value = "NaN" if np.isnan(series[row, column]) else "infinity"
        raise InputError(f"{name} has {value} in row {row}, column {label}")
    if np.iscomplexobj(series):
        series = np.ascontiguousarray(series).view(float)
    if channels not in (None, series.shape[1]):
        raise InputError(
            f"{name} has {series.shape[1]} channels, where {channels} are expected: its shape, "
            f"{np.shape(values)}, is read as (steps, channels)"
        )
    return series


def _as_numbers(values: Any, name: str) -> Floats:
    if hasattr(values, "columns") and np.asarray(values[:1]).dtype.kind not in "biufc":
        for column in values.columns:
            _as_numbers(values[column], f"column {column!r} of {name}")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "mM" or getattr(getattr(values, "dtype", 0), "kind", "") == "M":
            raise ValueError("it holds times, which belong in the index or can be dropped")
        if array.dtype == object and hasattr(values, "isna"):
            array = np.where(values.isna(), np.nan, array)
        return array.astype(complex if array.dtype.kind == "c" else float, copy=False)
    except ValueError as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
