"""Writing files so that a failure leaves what was there before."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from .errors import InputError


def write_file(path: Path | str, content: str | bytes) -> None:
    """Replace one file, whole or not at all."""
    path = Path(path)
    if path.is_char_device() or path.is_fifo():  # /dev/stdout and the like must not be replaced
        path.write_bytes(_encoded(content))
    else:
        write_files(path.resolve().parent, {path.resolve().name: content})


def write_files(folder: Path, contents: Mapping[str, str | bytes]) -> None:
    """Replace some of a folder's files, none until all are written. It is made if need be."""
    check_folder(folder)
    for name in contents:
        check_file(folder / name)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".bitpond-", dir=folder) as draft:
        for name, content in contents.items():
            Path(draft, name).write_bytes(_encoded(content))
            if (folder / name).exists():
                shutil.copymode(folder / name, Path(draft, name))
        for name in contents:
            Path(draft, name).replace(folder / name)


def check_file(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a path where no file can go, or one of a job's `inputs`. Call it before slow work."""
    if any(
        other and other.exists() and path.is_file() and path.samefile(other) for other in inputs
    ):
        raise InputError(f"{path} is one of the input files: write the output elsewhere")
    if path.is_dir():
        raise InputError(f"cannot write the file {path}: it is a folder")
    if path.is_file() and _read_only(path):
        raise InputError(f"cannot write the file {path}: it is read-only")
    if not (path.is_char_device() or path.is_fifo()):
        check_folder(path.resolve().parent if path.is_symlink() else path.parent)


def check_design_file(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """As `check_file`, for a command that writes a design: that may replace only a design."""
    check_file(path, inputs)
    if path.is_file() and path.stat().st_size and not holds_design(path):
        raise InputError(f"{path} exists and is not a design: remove it, or choose another name")


def holds_design(path: Path) -> bool:
    """Whether this is a design file, whole or not."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(rb'\W*\{\s*"bitpond_design"', file.read(256)))


def check_folder(path: Path) -> None:
    """Refuse a path where no folder can go. Call it before slow work."""
    for place in (path, *path.parents):
        if place.exists() and not place.is_dir():
            raise InputError(f"cannot write into {path}: {place} is a file, not a folder")
    if _read_only(nearest := next(place for place in (path, *path.parents) if place.exists())):
        raise InputError(f"cannot write into {nearest}: the folder is read-only")


def _read_only(path: Path) -> bool:
    """The mode is asked too, since the system lets an administrator write anywhere."""
    return not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
