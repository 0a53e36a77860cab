"""PLL networks on image files."""

import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bitpond.flow.progress import Progress, silent
from bitpond.host.media.folders import files_in
from bitpond.host.media.images import SUFFIXES, read_image
from bitpond.learn import PLLMatcher, PLLMemory
from bitpond.model import Design, InputError
from bitpond.model.base.files import check_file, write_files
from bitpond.model.base.spec import Floats, check_range
from bitpond.model.front_end import Picture


def read_images(
    paths: Sequence[Path], shape: tuple[int, ...] | None = None
) -> tuple[list[Path], Floats]:
    """The images in some files and folders, which must all have one height and width."""
    if not (files := files_in(paths, SUFFIXES)):
        raise InputError(f"{paths[0]} holds no images")
    images = []
    for file in files:
        images.append(read_image(file))
        height, width = shape = shape or images[0].shape
        Picture(height=height, width=width).check(images[-1].shape, str(file))
    return files, np.array(images)


def network(model: Path, kind: type[PLLMemory | PLLMatcher]) -> Any:
    """The estimator in a design file, which must be of one kind."""
    design = Design.load(model)
    if not isinstance(design.core, kind.core_type):
        how = "with" if kind is PLLMatcher else "without"
        raise InputError(
            f"{model} is no {kind.__name__}: make one by `pll store` {how} --tolerance"
        )
    return kind.from_design(design)


def flipped(images: Floats, share: float, seed: int = 0) -> Floats:
    """Copies in which that share of the pixels is turned to its negative."""
    check_range("the share of pixels to flip", share, 0, 1)
    check_range("the seed", seed, 0, 2**63 - 1)
    rows = images.reshape(len(images), -1)
    chosen = np.indices(rows.shape)[1] < round(share * rows.shape[1])
    chosen = np.random.default_rng(seed).permuted(chosen, axis=1)
    return np.where(chosen, 1 - rows, rows).reshape(images.shape)


def draw(
    estimator: PLLMemory | PLLMatcher,
    files: list[Path],
    images: Floats,
    results: Floats,
    folder: Path,
    progress: Progress = silent,
) -> None:
    """For each input, write its result as an image, and a figure of how the model got there."""
    from PIL import Image

    from bitpond.flow.plots import image_of

    from .plots import match_figure, recall_figure  # Matplotlib is slow to import

    recalls, contents = isinstance(estimator, PLLMemory), {}
    figure: Any = recall_figure if recalls else match_figure
    stems = Counter(file.stem for file in files)
    for number, (file, image, result) in enumerate(zip(files, images, results, strict=True)):
        progress("Drawing", number / len(files))
        stem, picture = file.stem + f"-{number}" * (stems[file.stem] > 1), io.BytesIO()
        Image.fromarray(result >= 0.5).save(picture, "png")
        contents[f"{stem}-{'recalled' if recalls else 'failures'}.png"] = picture.getvalue()
        contents[f"{stem}-phases.png"] = image_of(figure(estimator, image))
    for name in contents:
        check_file(folder / name, inputs=files)
    write_files(folder, contents)
