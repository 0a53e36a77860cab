"""`bitpond pll store`, `recall` and `match`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from .console import progress, show
from .options import Baud, DesignFile, Json, Model, RunOn

app = Typer(
    help="Networks of phase-locked loops that recall or match images.", rich_markup_mode=None
)
Images = Annotated[list[Path], Argument(metavar="IMAGES", help="Image files, or folders of them.")]
Drawings = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="Draw the results and phases here.")
]


@app.command()
def store(
    images: Images,
    output: DesignFile,
    rule: Annotated[str | None, Option(help="A memory's: projection (default) or hebb.")] = None,
    harmonic: Annotated[float | None, Option(help="A memory's second-harmonic pull.")] = None,
    max_steps: Annotated[int | None, Option(help="When a memory gives up. Default: 300.")] = None,
    tolerance: Annotated[
        float | None, Option(help="Make a matcher of one image, with this grey tolerance in 0..1.")
    ] = None,
    max_failures: Annotated[
        int | None, Option(help="Pairs that may fail a match. Default: 0.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Store images in an associative memory, or one image in a matcher."""
    with progress():
        from bitpond.flow.pll import read_images
        from bitpond.learn import PLLMatcher, PLLMemory
        from bitpond.model import InputError
        from bitpond.model.base.files import check_design_file

        options: dict[str, Any] = {
            "rule": rule and rule.lower(),
            "harmonic": harmonic,
            "max_steps": max_steps,
        }
        options |= {"tolerance": tolerance, "max_failures": max_failures}
        given = {name: value for name, value in options.items() if value is not None}
        files, patterns = read_images(images)
        check_design_file(output, inputs=files)
        kind: Any = PLLMemory if tolerance is None else PLLMatcher
        if unused := given.keys() - kind().get_params():
            option = min(unused).replace("_", "-")
            raise InputError(
                f"--{option} {'needs' if tolerance is None else 'does not go with'} --tolerance"
            )
        kind(**given).fit(patterns, [file.stem for file in files]).save(output)
    count, height, width = patterns.shape
    result = {"model": output, "patterns": count, "width": width, "height": height}
    show(as_json, result, f"Wrote {output}: {count} pattern(s) of {width} x {height} pixels")


@app.command()
def recall(
    model: Model,
    images: Images,
    output: Drawings = None,
    flip: Annotated[float, Option(help="First flip this share of the pixels, to try it out.")] = 0,
    seed: Annotated[int, Option(help="Chooses those pixels.")] = 0,
    on: RunOn = "model",
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Let each image settle, and say whether it became a stored pattern, and which."""
    with progress() as report:
        from bitpond.flow import pll
        from bitpond.flow.backends import open_backend
        from bitpond.learn import PLLMemory

        memory = pll.network(model, PLLMemory)
        files, inputs = pll.read_images(images, memory.shape_)
        inputs = pll.flipped(inputs, flip, seed)
        with closing(open_backend(memory.design_, on, baud=baud, progress=report)) as backend:
            found = memory.identify(inputs, on=backend)
        if output:
            pll.draw(memory, files, inputs, found.images, output, report)
    results = [
        {
            "file": file,
            "status": status,
            "nearest": memory.names_[p],
            "differing_pixels": off,
            "steps": steps,
        }
        for file, status, p, off, steps in zip(
            files,
            found.status,
            found.nearest,
            found.differing_pixels.tolist(),
            found.steps.tolist(),
            strict=True,
        )
    ]
    other = "{file}: {status}, {differing_pixels} pixels from {nearest}, after {steps} steps"
    forms = {"stored": "{file}: stored pattern {nearest}, after {steps} steps"}
    lines = [forms.get(result["status"], other).format(**result) for result in results]
    show(as_json, {"results": results}, "\n".join(lines))


@app.command()
def match(
    model: Model,
    images: Images,
    output: Drawings = None,
    on: RunOn = "model",
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Accept or reject each image, by whether its pairs of loops lock."""
    with progress() as report:
        from bitpond.flow import pll
        from bitpond.flow.backends import open_backend
        from bitpond.learn import PLLMatcher

        matcher = pll.network(model, PLLMatcher)
        files, inputs = pll.read_images(images, matcher.shape_)
        with closing(open_backend(matcher.design_, on, baud=baud, progress=report)) as backend:
            found = matcher.inspect(inputs, on=backend)
        if output:
            pll.draw(matcher, files, inputs, 1.0 - found.failures, output, report)
    rows = list(zip(files, found.accepted.tolist(), found.failed_pairs.tolist(), strict=True))
    lines = [
        f"{f}: {'accepted' if ok else 'rejected'}; {n} pairs failed to lock" for f, ok, n in rows
    ]
    results = [{"file": f, "accepted": ok, "failed_pairs": n} for f, ok, n in rows]
    show(as_json, {"results": results}, "\n".join(lines))
