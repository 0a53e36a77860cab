"""One self-contained page on how a design does, and why."""

from base64 import b64encode
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from bitpond.boards.catalog import find_board
from bitpond.boards.estimate import Estimate, estimate
from bitpond.flow import diagnostic_plots, plots
from bitpond.flow.manifest import Manifest
from bitpond.flow.progress import Progress, silent
from bitpond.flow.train.normal import alarms_on, threshold_of
from bitpond.flow.train.outcome import Trained
from bitpond.flow.train.scoring import split
from bitpond.flow.train.seen import has_seen, scored_from, unseen_from
from bitpond.host.dataset import Dataset
from bitpond.learn import diagnose, estimator_of
from bitpond.learn.diagnostics.diagnosis import MAX_ROWS, Diagnosis
from bitpond.learn.stages.wild_values import held
from bitpond.learn.words.inside import classifier_of, word_rows
from bitpond.model import Classifier, Design, Detector, InputError, Spotter
from bitpond.model.base.files import check_file, write_file
from bitpond.model.base.spec import Floats
from bitpond.model.pll.spec import PllCore

from .advice import advice

USUAL_SHARE = 0.2
PLOTTED_ROWS, PLOTTED_TARGETS = 1000, 4


@dataclass(frozen=True)
class Report:
    """`trained` is None where the data hold no targets. `cost` is from a build if one was given."""

    trained: Trained | None
    diagnosis: Diagnosis
    cost: Estimate
    advice: list[str]


def report(
    design: Design,
    data: Dataset,
    path: Path | str,
    *,
    test: Dataset | None = None,
    board: str = "icebreaker",
    engine: str | None = None,
    lanes: int | None = None,
    samples_per_clock: int = 1,
    build: Path | None = None,
    progress: Progress = silent,
) -> Report:
    """Score a design as `train` does, examine it, and write the page.

    The baselines are fitted to `data`, less the part that is scored if there is no `test` set.
    """
    check_file(Path(path))
    if isinstance(design.core, PllCore):
        raise InputError("a PLL network has no reservoir to report on: use `bitpond pll` with -o")
    if build:
        cost, board = _built(design, build)
    else:
        name = design.engine_for(engine).name
        cost = estimate(design.core, find_board(board), lanes, name, samples_per_clock)
    progress("Scoring")
    trained, caveat = _scored(design, data, test)
    progress("Examining the reservoir")
    examined = design
    if isinstance(design.core, Spotter):
        examined, data = classifier_of(design), replace(data, inputs=word_rows(design, data.inputs))
    found = diagnose(examined, *_examples(examined, data))
    result = Report(trained, found, cost, advice(examined, trained, found, cost))
    progress("Drawing")
    template = jinja2.Template(
        files(__package__).joinpath("page.html").read_text(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    context = {"design": design, "caveat": caveat, "board": board, "built": bool(build)}
    write_file(
        path, template.render(vars(result) | context, images=_images(examined, result, data))
    )
    return result


def _examples(design: Design, data: Dataset) -> tuple[list[Floats], list[Floats] | None]:
    """Inputs and any targets, in which the last known value stands for a missing one."""
    if not data.targets:
        return data.inputs, None
    parts = split(data, None, 0, design.horizon)
    return parts.xs, [np.nan_to_num(held(y, np.isnan(y))) for y in parts.ys]


def _built(design: Design, folder: Path) -> tuple[Estimate, str]:
    manifest = Manifest.load(folder)
    if manifest.estimate:
        raise InputError(f"{folder} is a project, which has not been placed and routed")
    if manifest.design_id != design.core.design_id():
        raise InputError(f"{folder} holds a build of another design")
    return Estimate(
        **manifest.model_dump(include=set(Estimate.__annotations__)), fits=True
    ), manifest.board


def _scored(design: Design, data: Dataset, test: Dataset | None) -> tuple[Trained | None, str]:
    """The scores, and a sentence on whether the design has seen the scored rows."""
    if isinstance(design.core, Detector):  # a fault may be anywhere, so all rows are shown
        seen = has_seen(design, test or data)
        caveat = "The design was trained on some of them." * seen
        return replace(alarms_on(design, (test or data).inputs), seen=seen), caveat
    tasks = {"classifier": "classify", "labeller": "label", "sequence_regressor": "regress"}
    data = data.for_task(tasks.get(design.core.kind))
    if not data.task or design.core.kind == "dense":
        return None, ""
    familiar = design.settings.get("data_digest") == data.digest()
    share: Any = design.settings.get("test_share") if familiar else None
    parts = split(data, test, share or USUAL_SHARE, design.horizon)
    first = unseen_from(design, test or data)
    if test:
        seen = bool(first)
    elif not data.targets:  # their test sequences are drawn from all along the file
        seen = bool(first and not share)
    else:
        seen = (first or 0) > scored_from(data, parts)
    if seen:
        caveat = "The design was trained on them, so its score flatters it: give a --test file."
    elif familiar:
        caveat = "They were kept out of training."
    else:
        caveat = "If the design was trained on them, its score flatters it."
    estimator = estimator_of(design)
    estimator.washout_ = estimator.washout_for(parts.xs) if data.targets else 0
    return replace(parts.scored(estimator), seen=seen), caveat


def _images(design: Design, result: Report, data: Dataset) -> dict[str, list[str]]:
    found, trained, results = result.diagnosis, result.trained, []
    if trained and design.labels:
        results = [
            plots.confusion_figure(trained.test_targets, trained.test_predictions, trained.unit)
        ]
    elif trained and trained.alarms():
        names = [channel.name[:40] for channel in design.inputs[:PLOTTED_TARGETS]]
        rows, answers = trained.test_targets, trained.test_predictions
        results = [plots.alarm_figure(rows, names, answers, threshold_of(design))]
    elif trained:
        targets, predictions = trained.test_targets, trained.test_predictions
        results = [
            plots.forecast_figure(
                targets[:PLOTTED_ROWS, m], predictions[:PLOTTED_ROWS, m], channel.name[:60]
            )
            for m, channel in enumerate(design.outputs[:PLOTTED_TARGETS])
        ]
    damage = "share of decisions changed" if design.labels else "added NMSE"
    figures = {
        "results": results,
        "scores": [plots.score_figure(design, data.inputs[0][:MAX_ROWS])]
        if isinstance(design.core, Classifier)
        else [],
        "echo": [diagnostic_plots.echo_figure(found.echo)],
        "richness": [diagnostic_plots.richness_figure(found.richness)],
        "memory": [diagnostic_plots.memory_figure(found.memory)],
        "weights": [diagnostic_plots.weights_figure(found.weights, damage)]
        if found.weights
        else [],
        "trade_off": [diagnostic_plots.trade_off_figure(found.trade_off)]
        if found.trade_off
        else [],
    }
    return {
        name: [b64encode(plots.image_of(f)).decode() for f in fs] for name, fs in figures.items()
    }
