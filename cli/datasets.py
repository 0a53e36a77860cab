"""From the options that name data to data sets."""

import re
import warnings
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from bitpond.host.data import read_dataset, read_test
from bitpond.host.dataset import Dataset
from bitpond.host.formats.files import SUFFIXES
from bitpond.host.media import audio, images
from bitpond.host.media.folders import files_in, hold_words
from bitpond.host.tables.choices import is_none
from bitpond.model import Cochlea, Columns, InputError, Microphone
from bitpond.model.base.spec import check_choice
from bitpond.model.front_end import FrontEnd

from .reading import Reading

OTHERS = (SUFFIXES, images.SUFFIXES)
"""What a folder may hold more of than recordings."""


def training_data(
    data: Path,
    test: Path | None,
    inputs: str,
    target: str,
    pairs: str | None,
    reading: Reading,
    progress: Callable[..., None],
    front_end: FrontEnd | None = None,
    labels: str | None = None,
    place: str | None = None,
) -> tuple[Dataset, Dataset | None]:
    """The data to train on and, if there is any, to test on."""
    if place or (reading.get("task") or "").lower() != "detect":  # which takes samples as they are
        front_end = _placed(data, front_end, place and place.lower())

    def reporting(path: Path) -> Callable[[float], None]:
        progress(stage := f"Reading {path}")
        return partial(progress, stage)

    options: dict[str, Any] = {"front_end": front_end, "label_source": labels, "complex": pairs}
    whole = read_dataset(data, inputs, target, progress=reporting(data), **options | reading)
    # A column's position, or a part, may be another in the test file; the roles have the names.
    again = {
        n: v
        for n, v in reading.items()
        if n not in ("time", "sequence", "part", "task") or is_none(str(v))
    }
    return with_test(whole, test, lambda path: read_test(path, whole, reporting(path), **again))


def _placed(data: Path, front_end: FrontEnd | None, place: str | None) -> FrontEnd | None:
    """Recordings are heard on the chip if they are words, unless the `place` is given."""
    check_choice("--front-end", place or "chip", ("chip", "host"))
    folder = [data] * data.is_dir()
    files = files_in(folder, audio.SUFFIXES)
    if not (
        front_end or place or len(files) >= max(1, *(len(files_in(folder, s)) for s in OTHERS))
    ):
        return None
    if not isinstance(front_end, Cochlea | None):
        if place:
            raise InputError("--front-end is for recordings, not images")
        return front_end
    cochlea = front_end or Cochlea()
    if place == "host" or not files:
        return cochlea
    reason = "these recordings are not single words"
    try:
        microphone = Microphone(
            bands=cochlea.channels, high_hz=cochlea.high_hz, hop_ms=cochlea.hop_ms
        )
    except InputError as error:
        if place:
            raise
        reason = str(error)
    else:
        if place or hold_words(files, microphone):
            return microphone
    warnings.warn(
        f"{reason}, so each recording is classified whole, from a cochleagram that the host makes "
        "and that noise or padding can spoil: --front-end chooses",
        stacklevel=2,
    )
    return cochlea


def with_test(
    whole: Dataset, test: Path | None, read: Callable[[Path], Dataset]
) -> tuple[Dataset, Dataset | None]:
    """`test` is a path or, for a folder of files, a pattern of names. No file is on both sides."""
    if test is None:
        return whole, None
    if not whole.files:
        return whole, read(test)
    if test.exists() or not re.search(r"[*?[]", str(test)):
        tested = read(test)
    else:
        pattern = str(test).casefold()
        names = (file.casefold() for file in whole.files)
        tested = whole.where([fnmatchcase(f"/{name}", f"*/{pattern}") for name in names])
    kept_back = {Path(file).resolve() for file in tested.files}
    rest = whole.where([Path(file).resolve() not in kept_back for file in whole.files])
    if not (rest.files and tested.inputs):
        raise InputError(f"--test {test} takes {'none' if rest.files else 'all'} of the files")
    return rest, tested


def front_end_of(image: str | None, **cochlea: float | None) -> FrontEnd | None:
    """The front end that some options ask for, if they do."""
    given = {name: value for name, value in cochlea.items() if value is not None}
    if not image:
        return Cochlea(**given) if given else None
    if not (size := re.fullmatch(r"\s*(\d+)\s*[x*,\u00d7]\s*(\d+)\s*", image.lower())) or given:
        raise InputError("--image takes WIDTHxHEIGHT, such as 28x28, and no options for sound")
    return Columns(width=int(size[1]), height=int(size[2]))
