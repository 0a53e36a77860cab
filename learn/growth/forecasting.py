"""The plan for growing a forecaster's network: try layouts, grow on the best, and round."""

from dataclasses import dataclass, replace

import numpy as np

from bitpond.learn.network.embedding import filter_depth
from bitpond.learn.readout.digits import adder_price
from bitpond.learn.settings import NetworkSettings, Progress
from bitpond.learn.training_set import TrainingSet
from bitpond.model.network.definition import ONE

from .candidates import Repertoire
from .ensemble import averaged, disagree, exact_outputs, fold, limited_by_rounding
from .feedback import forgets
from .fit import Fit
from .grow import Growth
from .layouts import Layout, additions
from .refinement import Refiner
from .rounding import Rounding
from .windows import Windows

USUAL_ROWS, MOST_ROWS = 3200, 100_000
TRIAL_NEURONS = 20
FILTER_ROOM = 24
SURPLUS = 1.1
MEMBER_NEURONS, MOST_MEMBERS, ENSEMBLE_ROWS = 45, 6, 12_000
SLOWING = 0.6
"""Where twice the neurons take less than this off the loss, more networks do better than more
neurons."""
ENOUGH_ROWS, MOST_CAUTION = 120, 60
"""With fewer independent rows, weights are penalised more, by up to this factor."""
FEW_JUDGES = 100
"""With fewer held-out rows, growth finds luck among them, so it must beat a filter by far."""
TREND_MARGIN = 0.7
"""A trend takes neurons beyond what they have seen, so they must halve a filter's error."""
SCARCE = 10
"""At this factor, held-out rows are too like their neighbours to judge between kinds of neuron."""


@dataclass(frozen=True)
class Task:
    """A network to grow, from at most this `repertoire`.

    Its readout's penalty is at least `least_penalty`. It may feed its output back if `closable`.
    If `filled`, it has all of its neurons, whether or not they earn their place.
    """

    training: TrainingSet
    settings: NetworkSettings
    rounding: Rounding
    repertoire: Repertoire
    least_penalty: float = 0.0
    closable: bool = True
    filled: bool = False
    trending: bool = False

    @property
    def scale(self) -> float:
        """How much more there is to learn from than in a short series."""
        return float(np.clip(len(self.training.rows), USUAL_ROWS, MOST_ROWS) / USUAL_ROWS)

    def room(self, layout: Layout) -> int:
        """How many active neurons a layout leaves room for."""
        return self.settings.neurons - layout.delays


@dataclass(frozen=True)
class Grown:
    """A rounded network, and the rows that its readout should be fitted to.

    After averaging, their targets are the average's outputs.
    """

    layout: Layout
    fit: Fit
    training: TrainingSet
    rounding: Rounding
    adder_price: float


def grow_network(task: Task, rng: np.random.Generator, progress: Progress) -> Grown:
    """The network for a task."""
    layout, growth = _best_layout(task, rng, lambda share: progress(0.2 * share))
    training, size = task.training, task.room(layout)
    growth.effort, surplus = task.scale**0.45, size if layout.echoes else int(SURPLUS * size)
    rows = 1.2 * USUAL_ROWS * max(task.scale / training.targets.shape[1], 1) ** 0.5
    growth.move_to(layout.windows(training, rows))
    if not growth.stalled or task.scale > 2:
        growth.grow(min(MEMBER_NEURONS, surplus), lambda share: progress(0.2 + 0.1 * share))
    layout, growth = _or_filter(task, grown_on := layout, growth)
    size = task.room(layout)
    if len(members := _members(task, layout, growth, lambda s: progress(0.3 + 0.6 * s))) > 1:
        price = adder_price(growth.size)
        for member in members:
            member.round(task.rounding, price)
        network = averaged([member.fit.network for member in members])
        whole = Windows.of(training.widened(layout.envelopes), len(training.rows), MOST_ROWS)
        training = replace(training, targets=ONE * exact_outputs(network, whole).T.astype(float))
        progress(1.0)
        fit = Fit.of(network, growth.fit.data, growth.fit.penalty)
        return Grown(layout, fit, training, task.rounding, price)
    if not growth.stalled:
        growth.grow(surplus, lambda share: progress(0.3 + 0.4 * share))
    # More rows bear more neurons.
    if growth.stalled and layout is grown_on and len(training.rows) > 2 * rows:
        growth.move_to(layout.windows(training, 2.5 * rows))
        growth.grow(surplus, lambda share: progress(0.7 + 0.1 * share))
    growth.move_to(layout.windows(training, max(MOST_ROWS * 400 / (size + 200), rows)))
    growth.finish(size)
    progress(0.9)
    if task.filled:
        growth.fill(size)
    if len(growth.fit.data.ages) > 2 * rows:
        growth.move_to(layout.windows(training, 2 * rows))
    price = adder_price(growth.size, growth.gain)
    growth.round(rounding := growth.narrow(task.rounding), price)
    progress(1.0)
    return Grown(layout, growth.fit, training, rounding, price)


def _best_layout(task: Task, rng: np.random.Generator, progress: Progress) -> tuple[Layout, Growth]:
    """Start plain, and keep each addition with which a small network does clearly better."""
    training = task.training
    layout = Layout.plain(training.rows.shape[1], task.settings, task.repertoire)
    rows = 1.2 * USUAL_ROWS * task.scale**0.2
    linear = layout.start(layout.windows(training, rows), rng)
    caution = float(np.clip((ENOUGH_ROWS / linear.independent_rows) ** 2, 1, MOST_CAUTION))
    size = min(TRIAL_NEURONS * task.scale**0.12, task.room(layout) / 2, len(training.rows) / 40)

    def tried(layout: Layout, farthest: int = 0) -> Growth:
        fit = layout.start(layout.windows(training, rows, farthest), rng)
        growth = Growth(fit, layout.repertoire, Refiner(rng, task.least_penalty, caution))
        growth.grow(min(int(size) + growth.size, task.room(layout)))
        return growth

    # Narrow words would drown a loop in rounding.
    closable, full = task.closable and task.settings.arithmetic.state_bits >= 12, task.repertoire
    if caution > SCARCE:
        closable, full = False, layout.repertoire
    growth, options = (
        tried(layout),
        list(additions(training, task.settings, full, closable)),
    )
    for number, add in enumerate(options, 1):
        if (growth.fit.costs < 2 * growth.fit.data.floor).all():
            break  # only the rounding of the outputs is left
        if (other := add(layout)) != layout and task.room(other) > FILTER_ROOM * other.filters:
            rival = tried(other)
            holder = tried(layout, other.farthest) if other.farthest > layout.farthest else growth
            # Luck plays a larger part with few rows, and while each neuron still gains much.
            margin = 1.5 / len(rival.fit.data.held_out) ** 0.5 + 0.2 * max(holder.gain, 0)
            margin += 0.5 * (caution > SCARCE)
            if rival.fit.judged_loss < holder.fit.judged_loss - margin and forgets(rival.fit):
                layout, growth = other, rival
        progress(number / len(options))
    return layout, growth


def _or_filter(task: Task, layout: Layout, growth: Growth) -> tuple[Layout, Growth]:
    """A linear filter in place of neurons that do not beat it by far, where those are a risk."""
    training, judges = task.training, len(growth.fit.data.held_out)
    margin = max(5 / judges**0.5 * (judges < FEW_JUDGES), TREND_MARGIN * task.trending)
    if not margin:
        return layout, growth
    line = Layout.plain(layout.inputs, task.settings, task.repertoire)
    if task.settings.embedding is None:
        depth = filter_depth(training.excerpt(10_000), task.settings.neurons)[0]
        line = replace(line, depth=depth)
    fit = replace(line, envelopes=layout.envelopes).start(growth.fit.data, growth.refiner.rng)
    if growth.fit.judged_loss < fit.judged_loss - margin:
        return layout, growth
    fit = line.start(line.windows(training, USUAL_ROWS), growth.refiner.rng)
    return line, Growth(fit, line.repertoire, growth.refiner, stalled=True)


def _members(task: Task, layout: Layout, first: Growth, progress: Progress) -> list[Growth]:
    """Networks to average, each with other rows held out; or only the first, if it will do."""
    data, members = first.fit.data, [first]
    count = min(task.room(layout) // max(first.size, 1), MOST_MEMBERS)
    slowing = first.stalled or first.gain < SLOWING or first.refiner.caution > SCARCE
    earning = (
        first.losses[min(first.losses)] - first.fit.judged_loss
        > 0.1 + 2 / len(data.held_out) ** 0.5
    )
    allowed = len(task.training.rows) <= ENSEMBLE_ROWS and not (task.filled or layout.echoes)
    if (most := task.repertoire.most_products) is not None and layout.repertoire.products:
        count = min(count, most // max(first.size, 1))
    if not (slowing and earning and allowed) or limited_by_rounding(first.fit):
        return members
    for number in range(1, count):
        fit = layout.start(fold(data, number), first.refiner.rng)
        growth = Growth(fit, layout.repertoire, replace(first.refiner))
        growth.grow(first.size)
        if number == 1 and not disagree(first.fit, growth.fit):
            break
        members.append(growth)
        progress((number + 1) / count)
    return members
