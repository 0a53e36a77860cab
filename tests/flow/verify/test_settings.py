"""Verilog that differs from a design in any one setting fails by its behaviour alone."""

import functools
from itertools import islice

import numpy as np
import pytest
from designs import (
    CORES,
    design_of,
    random_classifier,
    random_delay_classifier,
    random_forecaster,
)
from mutants import mutants, settings, value_at, with_value

from bitpond.flow.verify import verify
from bitpond.flow.verify.verification import CLOCK_BUDGETS
from bitpond.hdl.export.verilog import core_verilog
from bitpond.learn import (
    PLLMatcher,
    PLLMemory,
    ReservoirClassifier,
    ReservoirRegressor,
    mackey_glass,
)
from bitpond.model import Fixed, ToolError, engine_of
from bitpond.model.kinds import KINDS
from bitpond.sim.vectors import LONG_CORNERS, mean_clocks, stimulus, vectors

UNCHANGEABLE = {
    "Pooled.weight_bits": "only bounds the weights",
    "Spotter.weight_bits": "only bounds the weights",
    "Detector.monitors": "are changed field by field",
    "Monitor.residuals": "sets the shape of other fields",
    "Reservoir.channels": "sets the shape of other fields",
    "DelayLoop.channels": "is the number of input words",
    "DelayLoop.width": "sets the length of the table",
    "Fixed.width": "sets the weights' unit; see RARE",
}


def forecaster(ahead=1, **options):
    series = np.ravel(mackey_glass(1000))
    return ReservoirRegressor(n_neurons=30, **options).fit(series[:-ahead], series[ahead:])


def classifier(**options):
    tones = np.sin(np.arange(40) * np.linspace(0.2, 0.5, 30)[:, None])
    return ReservoirClassifier(n_neurons=12, **options).fit(tones, np.arange(30) // 10)


def oldest_read(age):
    def changed(core):
        lags = core.reservoir.lags.copy()
        lags[4, 2] = age
        return with_value(core, ("reservoir", "lags"), lags)

    return changed


IMAGES = np.random.default_rng(0).random((4, 8, 8))
TRAINED = {
    "trained": forecaster,
    "trained experts": lambda: forecaster(20, kind="fixed", experts=16),
    "trained online": lambda: forecaster(online=True, learning_rate=0.01),
    "trained stdp": lambda: forecaster(stdp=True),
    "trained loop": lambda: forecaster(kind="delay"),
    "trained classifier": lambda: classifier(segments=3),
    "trained delay": lambda: classifier(kind="delay"),
    "trained memory": lambda: PLLMemory(max_steps=60).fit(IMAGES),
    "trained matcher": lambda: PLLMatcher(max_failures=9).fit(IMAGES[0]),
}
MORE = {
    "short segments": lambda: random_classifier(4, step_bits=9),
    "drifting": lambda: random_delay_classifier(8, slip=3, reach=2),
    "long memory": lambda: oldest_read(4000)(random_forecaster(2, arithmetic=Fixed())),
    "narrow": lambda: random_forecaster(2, arithmetic=Fixed(width=15)),
}
SUBJECTS = [*TRAINED, *CORES, *MORE]


@functools.cache
def subject(name):
    return TRAINED[name]().design_.core if name in TRAINED else (CORES | MORE)[name]()


def behaviour(core, rows, marks):
    return [core.ports, *(part.tobytes() for part in core.model().run(rows, marks, states=True))]


def teller(core, *runs):
    """Whether a mutant's model differs from the core's in any of some runs."""
    expected = [behaviour(core, *run[:2]) for run in runs]
    return lambda mutant: (
        mutant.ports != core.ports
        or any(behaviour(mutant, *run[:2]) != own for run, own in zip(runs, expected, strict=True))
    )


def witness(core):
    """The same for other random rows than verify's, ten times as many, at several scales."""
    count = 500 if core.kind.startswith("pll") else 5000
    runs = (stimulus(core.ports, count, seed) for seed in range(1, 11))
    return teller(core, *((rows >> n % 4 * 2, marks) for n, (rows, marks) in enumerate(runs)))


def passes(core, other, folder):
    (folder / "core.v").write_text(core_verilog(engine_of(other)))
    try:
        return not verify(design_of(core), verilog=folder / "core.v").mismatches
    except ToolError as error:
        if not any(why in str(error) for why in ("not as wide", "were due", "no port named")):
            raise
        return False


def test_the_vectors_show_a_change_in_every_field_of_every_spec():
    fields, shown = set(), set()
    for core in map(subject, [*CORES, *MORE]):
        differs = teller(core, vectors(core, 300, LONG_CORNERS))
        for path in settings(core):
            fields.add(field := field_at(core, path))
            if field not in shown and any(map(differs, islice(mutants(core, path), 8))):
                shown.add(field)
    # A stream's length can change alone only where its weights keep their unit.
    assert fields - shown <= {*UNCHANGEABLE, "Stochastic.length"}
    assert len(shown) > 50


def field_at(core, path):
    classes = type(value_at(core, path[:-1])).__mro__[::-1]
    owner = next(c for c in classes if path[-1] in getattr(c, "__annotations__", ()))
    return f"{owner.__name__}.{path[-1]}"


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind.__name__ for kind in KINDS])
def test_each_setting_that_changes_anything_fails_verify(kind, tmp_path):
    """Every design's vectors show it on the model, and each field is also put into Verilog once."""
    exported = set()
    for name in SUBJECTS:
        if type(core := subject(name)).__name__ != kind:
            continue
        if getattr(core, "step_bits", 0) > 12:  # RARE has the longest segment, which takes a minute
            core = core.replace(step_bits=12)
        count = min(5000, CLOCK_BUDGETS["rtl"] // mean_clocks(engine_of(core)))
        matters, shows = witness(core), teller(core, vectors(core, count, LONG_CORNERS))
        for path in settings(core):
            if mutant := next(filter(matters, islice(mutants(core, path), 8)), None):
                assert shows(mutant), (name, path)
                if field_at(core, path) not in exported:
                    exported.add(field_at(core, path))
                    assert not passes(core, mutant, tmp_path), (name, path)
        last = core
    assert len(exported) >= 4
    assert passes(last, last, tmp_path)


def moved(*path, by):
    return lambda core: with_value(core, path, value_at(core, path) + by)


def rarest_expert(core):
    states = core.model().run(*stimulus(core.ports, 5000), states=True).states
    gate = core.gate
    picked = (states[:, list(gate.nodes)] > gate.thresholds) @ (1 << np.arange(len(gate.nodes)))
    experts, counts = np.unique(picked, return_counts=True)
    biases = core.readout.biases.copy()
    biases[experts[counts.argmin()]] += 1 << core.readout.shifts[experts[counts.argmin()]]
    return with_value(core, ("readout", "biases"), biases)


def threshold_on_the_input(by):
    def pair(core):
        gate = core.gate.replace(nodes=(0, *core.gate.nodes[1:]))
        other = gate.replace(thresholds=(gate.thresholds[0] + by, *gate.thresholds[1:]))
        return core.replace(gate=gate), core.replace(gate=other)

    return pair


def case(name, change, slow=True):
    return pytest.param(name, change, marks=[pytest.mark.slow] * slow)


RARE = [
    case("trained online", moved("lms", "shift", by=1), slow=False),
    case("short segments", moved("step_bits", by=1), slow=False),
    case("trained classifier", moved("step_bits", by=-1)),
    case("trained delay", moved("step_bits", by=1)),
    case("trained delay", moved("step_bits", by=-1)),
    case("long memory", oldest_read(4001)),
    case("long memory", oldest_read(3999)),
    case("drifting", moved("reservoir", "reach", by=1)),
    case("trained memory", moved("steps", by=1)),
    case("trained memory", moved("steps", by=-1)),
    case("trained matcher", moved("max_failures", by=1)),
    case("trained matcher", moved("max_failures", by=-1)),
    case("trained experts", rarest_expert),
    case("trained experts", threshold_on_the_input(1)),
    case("trained experts", threshold_on_the_input(-1)),
    case("narrow", lambda core: random_forecaster(2, arithmetic=Fixed())),
]


@pytest.mark.parametrize(("name", "change"), RARE)
def test_settings_that_random_rows_rarely_reach(name, change, tmp_path):
    changed = change(subject(name))
    pair = changed if isinstance(changed, tuple) else (subject(name), changed)
    assert not passes(*pair, tmp_path)
