"""All the diagnostics of a design, on the user's own input."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bitpond.learn.estimators.base import one_thread
from bitpond.learn.estimators.targets import as_targets
from bitpond.learn.stages.scaling import readout_targets
from bitpond.learn.training_set import MIN_ROWS, TrainingSet, hold_out, usual_washout
from bitpond.learn.words.inside import classifier_of, word_rows
from bitpond.model import Classifier, Core, Design, Forecaster, Mark, Spotter
from bitpond.model.base.signals import as_sequences, is_sequence_list
from bitpond.model.base.spec import Floats
from bitpond.model.core.conditioned import steps_of

from .echo import FROZEN, EchoState, echo_state, frozen_states
from .memory import memory_curve
from .richness import MAX_NEURONS, Richness, richness
from .sensitivity import TradeOff, WeightSizes, trade_off, weight_sizes

MAX_ROWS = 10_000
MAX_DELAY = 100


@dataclass(frozen=True)
class Diagnosis:
    """`memory` is the memory curve, from a delay of 1. What does not apply to a design is None."""

    echo: EchoState
    richness: Richness
    memory: Floats
    weights: WeightSizes | None
    trade_off: TradeOff | None

    @property
    def memory_capacity(self) -> float:
        """How many steps of past input a linear readout recalls."""
        return float(self.memory.sum())

    def figures(self) -> dict[str, Any]:
        """The single numbers, by name."""
        echo, rich = self.echo, self.richness
        return {
            "spectral_radius": echo.spectral_radius,
            "largest_singular_value": echo.largest_singular_value,
            "converges": echo.converges,
            "settles_after": echo.settles_after,
            "lasting_gap": echo.lasting_gap,
            "eigenvalue_spread": rich.eigenvalue_spread,
            "effective_rank": rich.effective_rank,
            "mean_correlation": rich.mean_correlation,
            "entropy": rich.entropy,
            "dead_neurons": len(rich.dead),
            "saturated_neurons": len(rich.saturated),
            "largest_weight": self.weights and self.weights.largest,
            "memory_capacity": self.memory_capacity,
        }


@one_thread
def diagnose(design: Design, X: Any, y: Any = None) -> Diagnosis:
    """Examine a design on the first 10,000 rows of some input. The trade-off needs targets.

    Of a spotter, it examines the classifier, on the words in some recordings.
    """
    if isinstance(design.core, Spotter):
        design, X = classifier_of(design), word_rows(design, as_sequences(X))
    core, xs = design.core, as_sequences(X)
    rows, marks = (part[:MAX_ROWS] for part in design.encode(xs, freeze=FROZEN))
    marks[-1] |= np.uint8(Mark.END_SEQUENCE)
    washout = usual_washout(xs) * (not core.ports.per_sequence)
    scored = np.concatenate([np.arange(len(x)) >= washout for x in xs])[:MAX_ROWS]
    stepped = core.ports.stepped(marks)
    (core, rows, marks), scored = steps_of(core, rows, marks), scored[stepped]
    states = core.model().run(rows, marks, states=True).states[scored, core.input_states :]
    sizes = weight_sizes(core, rows, marks) if isinstance(core, Forecaster | Classifier) else None
    traded = None
    if isinstance(core, Forecaster) and y is not None and hold_out(scored).sum() >= MIN_ROWS:
        given = as_targets(y, xs, is_sequence_list(X))
        targets, scored = (
            given.values[:MAX_ROWS][stepped],
            scored & ~given.missing[:MAX_ROWS][stepped],
        )
        words = rows[:, core.target_words :]
        targets = readout_targets(targets, design.outputs, words, core.anchors)
        traded = trade_off(core, TrainingSet(words, marks, targets, scored, hold_out(scored)))
    return Diagnosis(echo_state(core, rows), richness(states), core_memory(core), sizes, traded)


def core_memory(core: Core, max_delay: int = MAX_DELAY) -> Floats:
    """The memory curve for independent samples at half of full scale on the first input."""
    core = getattr(core, "bare", core)
    watched = min(core.ports.states, MAX_NEURONS)
    samples = np.random.default_rng(0).integers(-(2**14), 2**14, 3000 + 6 * watched)
    rows = np.zeros((len(samples), core.ports.input_words), np.int64)
    differenced = 0 in getattr(core, "differenced", ())
    rows[:, core.target_words] = samples.cumsum() if differenced else samples
    return memory_curve(frozen_states(core, rows)[:, :watched], samples, max_delay)
