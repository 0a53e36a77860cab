"""Recordings or images as labelled sequences, a file each."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from bitpond.host.dataset import Dataset
from bitpond.model import Cochlea, Columns, InputError, Microphone, Pixels
from bitpond.model.base.spec import Floats, check_choice
from bitpond.model.front_end import FrontEnd

from . import audio, images

SOUND = (Cochlea, Microphone)
SUFFIXES = dict.fromkeys(SOUND, audio.SUFFIXES) | dict.fromkeys([Columns, Pixels], images.SUFFIXES)
SAMPLED, WORD_SHARE = 30, 0.75
_PASSED_OVER = re.compile(r"(^|/)(\.|__MACOSX|~\$|(README|LICEN[CS]E)\.txt$)", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+?)[-_ .]*\(?\d+\)?")


def files_in(paths: Sequence[Path], suffixes: Sequence[str]) -> list[Path]:
    """The files named, and those of some kinds in and below the folders named, but not hidden."""
    files = []
    for path in paths:
        below = (file for file in path.rglob("*") if file.suffix.lower() in suffixes)
        shown = (f for f in below if not _PASSED_OVER.search(f.relative_to(path).as_posix()))
        files += sorted(filter(Path.is_file, shown)) if path.is_dir() else [path]
    return files


def read_files(
    paths: Sequence[Path],
    front_end: FrontEnd | None = None,
    labels: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Dataset:
    """Run files through a front end; by default the one for their kind.

    `labels` come from each file's `folder` or `name`; by default folders, if there are several.
    """
    kinds = [type(front_end)] if front_end else [Cochlea, Columns]
    found = {kind: files for kind in kinds if (files := files_in(paths, SUFFIXES[kind]))}
    if not found:
        wanted = " or ".join("recordings" if kind in SOUND else "images" for kind in kinds)
        wanted += ", nor several tables" * (not front_end)
        raise InputError(f"{paths[0]} holds no {wanted}")
    kind, files = max(found.items(), key=lambda pair: len(pair[1]))
    if not front_end and kind is Cochlea:
        front_end = Cochlea()
    elif not front_end:
        height, width = images.read_image(files[0]).shape
        front_end = Columns(height=height, width=width)
    sequences = []
    for number, file in enumerate(files):
        sequences.append(_sequence(file, front_end))
        progress(number / len(files))
    names = [f"{'band' if kind is Cochlea else 'row'}{c}" for c in range(front_end.channels)]
    return Dataset(
        ["sound"] if kind is Microphone else names,
        sequences,
        file_labels(list(map(str, files)), labels),
        label_source=labels,
        front_end=front_end,
        files=list(map(str, files)),
    )


def hold_words(files: Sequence[Path], microphone: Microphone) -> bool:
    """Whether three in four of some recordings are one short sound, as a spoken word is."""
    some = files[:: 1 + len(files) // SAMPLED]
    shares = sorted(audio.word_share(_sequence(file, microphone), microphone) for file in some)
    return shares[len(shares) // 4] >= WORD_SHARE


def _sequence(file: Path, front_end: FrontEnd) -> Floats:
    if not isinstance(front_end, SOUND):
        image = images.read_image(file)
        front_end.check(image.shape, str(file))
        return images.image_rows(image, front_end)
    samples, rate = audio.read_recording(file)
    try:
        if isinstance(front_end, Microphone):
            return audio.as_heard(samples, rate, front_end)
        return audio.cochleagram(samples, rate, front_end)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def file_labels(names: list[str], source: str | None) -> list[str]:
    """In any letter case, `7_ann_03.wav` is a 7, and `Dog12.wav` and `dog (2).wav` are dogs."""
    check_choice("--labels", source or "name", ("folder", "name"))
    files = list(map(Path, names))
    folders = [file.parent.name for file in files]
    parts = {name.casefold() for name in folders} <= {"train", "training", "test", "testing", "val"}
    if source == "folder" or (not source and len(set(folders)) > 1 and not parts):
        labels = folders
    else:
        labels = [_label(file.stem.strip()) for file in files]
    spellings = {label.casefold(): label for label in sorted(labels)}
    return [spellings[label.casefold()] for label in labels]


def _label(stem: str) -> str:
    first, *rest = re.split(r"[-_ .(]", stem, maxsplit=1)
    numbered = None if rest or first.isdecimal() else _NUMBERED.fullmatch(first)
    return numbered[1] if numbered else first
