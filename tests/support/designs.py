"""Random designs that use every field over its whole range."""

import functools

import numpy as np
import pytest

from bitpond.hdl.export.verilog import core_verilog
from bitpond.model import (
    Alarm,
    Channel,
    Classifier,
    Codes,
    Decimation,
    DelayClassifier,
    DelayLoop,
    Dense,
    Design,
    Detector,
    FilterBank,
    Fixed,
    Forecaster,
    Gate,
    Labeller,
    Limits,
    Lms,
    Meaning,
    Monitor,
    PllMatcherCore,
    PllMemoryCore,
    Readout,
    Reservoir,
    SequenceRegressor,
    Spotter,
    Stdp,
    Stochastic,
    WordFinder,
    engine_of,
)
from bitpond.model.network.activation import activation_tables
from bitpond.model.network.matrices import quantise_neurons
from bitpond.sim.vectors import stimulus


def random_reservoir(
    seed,
    arithmetic=None,
    channels=2,
    delays=3,
    active=9,
    fan_in=3,
    lag=1,
    products=0,
    layered=False,
):
    """`lag` is the longest, `products` a share, and a `layered` network has few loops."""
    rng = np.random.default_rng(seed)
    arithmetic = arithmetic or Stochastic(length=16)
    nodes, shape = channels + delays + active, (active, fan_in)
    sources = rng.integers(0, nodes, shape)
    sources[::2, 0] = rng.integers(0, channels, len(sources[::2]))
    readers = np.arange(channels + delays, nodes)[:, None]
    if layered:
        sources = np.where(rng.random(shape) < 0.95, sources % readers, sources)
        unlagged = (sources < readers) & (rng.random(shape) < 0.6)
    else:
        unlagged = (sources < channels) & (rng.random(shape) < 0.7) | (sources <= readers - 20)
    weights = rng.normal(size=shape) * (rng.random(shape) < 0.9)
    weights *= rng.choice([1, 2, 4, 15.9], (active, 1)) / (np.abs(weights).sum(1)[:, None] + 1e-9)
    biases = rng.uniform(-1, 1, active) * rng.choice([0.5, 2, 7.9], active, p=[0.6, 0.3, 0.1])
    leaks = np.where(rng.random(active) < 0.4, 1, rng.uniform(1 / 256, 1, active))
    names = rng.permutation(["tanh", "linear", "sine", "relu", "bump"])[: rng.integers(1, 4)]
    streams = arithmetic.kind == "stochastic"
    lags = np.where(rng.random(shape) < 0.5, 1, rng.integers(1, lag + 1, shape)) * ~unlagged
    possible = fan_in > 1 and not (streams and arithmetic.noisy)
    multiplied = np.flatnonzero(rng.random(active) < products * possible)
    for i in multiplied:
        weights[i], weights[i, 1] = weights[i] * (not streams) / 2, rng.choice([-3, 1.5])
        weights[i, 0] = 0
    return Reservoir(
        products=multiplied.tolist(),
        arithmetic=arithmetic,
        channels=channels,
        delays=rng.integers(0, channels + delays if layered else nodes, delays),
        sources=sources,
        lags=lags,
        activations=rng.integers(0, len(names), active),
        tables=activation_tables(names),
        **quantise_neurons(arithmetic, weights, biases, leaks),
    )


def random_forecaster(
    seed, outputs=2, word_bits=16, gate_nodes=0, reservoir=None, derived=0, **options
):
    """Up to `derived` of the reservoir's channels are envelopes and outputs fed back, in turn."""
    rng = np.random.default_rng(seed)
    reservoir = reservoir or random_reservoir(seed, **options)
    derived = min(derived, reservoir.channels - 1)
    channels, wide = reservoir.channels - derived, word_bits > 16
    rows = outputs << gate_nodes
    gated = [reservoir.nodes - 1, 0, reservoir.nodes // 2, 0][:gate_nodes]
    return Forecaster(
        reservoir=reservoir,
        gate=Gate(nodes=gated, thresholds=[-500, 0, 900, -9000][:gate_nodes]),
        readout=Readout(
            weights=rng.integers(-(2**15), 2**15, (rows, reservoir.nodes)),
            biases=rng.integers(-(2**29), 2**29, rows),
            shifts=rng.integers(0 if wide else 15, 20, rows),
        ),
        word_bits=word_bits,
        envelopes=[(n % channels, channels - 1) for n in range(derived // 2)],
        output_feedback=[(outputs - 1 - n) % outputs for n in range(derived - derived // 2)],
        differenced=tuple(range(0, channels, 2)) if wide else (),
        anchors=[m % (channels + 1) - 1 if wide else -1 for m in range(1, outputs + 1)],
        feedback=[c % (outputs + 1) - 1 for c in range(1, channels + 1)],
    )


def loop_free_forecaster(seed, width=11, **options):
    """As if trained for the parallel engine, with straight tables and gains of a power of two."""
    rng, options = np.random.default_rng(seed), {"lag": 7, "products": 0.2} | options
    core = random_forecaster(seed, arithmetic=Fixed(width=width), **options)
    r = core.reservoir
    gains = rng.choice([256, 512, 2048], len(r.gains))
    step = np.maximum(gains * 2**5 >> width, 2)
    return core.replace(
        reservoir=r.replace(
            delays=r.delays % np.arange(r.channels, r.first_active),
            sources=r.sources % np.arange(r.first_active, r.nodes)[:, None],
            gains=gains,
            biases=r.biases // 4 // step * step + 1,
            leaks=0 * gains + 256,
            activations=rng.integers(0, 2, len(gains)),
            tables=activation_tables(["abs", "linear"]),
        )
    )


def random_classifier(seed, classes=3, segments=2, weight_bits=8, step_bits=19, **options):
    reservoir = random_reservoir(seed, **options)
    limit, shape = 1 << weight_bits - 1, (segments, classes, reservoir.nodes + 1)
    weights = np.random.default_rng(seed).integers(-limit, limit, shape)
    return Classifier(
        reservoir=reservoir, weights=weights, weight_bits=weight_bits, step_bits=step_bits
    )


def random_labeller(seed, smoothing_bits=2, every=3, classes=3, **options):
    fields = dict(random_classifier(seed, classes, segments=1, **options))
    shared = {name: fields[name] for name in ("reservoir", "weights", "weight_bits")}
    # Small weights on the neurons, whose means would otherwise let one class win every row.
    shared["weights"] = shared["weights"].copy()
    shared["weights"][..., shared["reservoir"].channels :] //= 16
    return Labeller(**shared, smoothing_bits=smoothing_bits, margin=90_000, every=every)


def random_sequence_regressor(seed, outputs=2, **options):
    fields = dict(random_classifier(seed, 2, segments=1, **options))
    fields |= {"kind": "sequence_regressor", "weights": fields["weights"][:, :outputs]}
    return SequenceRegressor(**fields)


def random_detector(seed, terms=3, hold_off=3, **options):
    rng, reservoir = np.random.default_rng(seed), random_reservoir(seed, **options)
    monitors = [
        Monitor(residuals=1, offset=3_000_000),
        Monitor(residuals=3, smoothing=2, settling=5, offset=1000),
        Monitor(residuals=2, smoothing=rng.integers(0, 13), settling=1),
    ]
    core = Detector(
        reservoir=reservoir,
        nodes=rng.integers(0, reservoir.nodes, (6, terms)),
        weights=rng.integers(-(2**15), 2**15, (6, terms)) >> np.array([[6], [0], [6]] * 2),
        biases=rng.integers(-(2**15), 2**15, 6) >> 4,
        monitors=monitors,
        alarm=Alarm(threshold=0),
        skips_last=seed % 2,
    )
    scores = np.sort(core.model().run(*stimulus(core.ports, 200)).outputs[:, 0])
    return core.replace(
        alarm=Alarm(threshold=1 << int(scores[150]).bit_length() >> 1, hold_off=hold_off)
    )


NOISY = Stochastic(length=16, noisy=True)
BUSY_RULE = Stdp(rate=0.5, window=5, depression=0.8)


def learning(core, lms=False, stdp=False, shift=6):
    residues = np.random.default_rng(0).integers(
        0, 2**16, np.add(core.readout.weights.shape, [0, 1])
    )
    return core.replace(
        lms=Lms(shift=shift, residues=residues) if lms else None, stdp=BUSY_RULE if stdp else None
    )


def random_dense(seed, shape=(3, 5), length=16, **options):
    weights = np.random.default_rng(seed).integers(-2, length + 3, shape).clip(0, length)
    return Dense(weights=weights, length=length, **options)


def random_loop(seed, nodes=12, width=8, taps=(5, -3, 0, 7), **options):
    rng, shape, limit = np.random.default_rng(seed), (nodes, 3), 2 ** (width - 1)
    return DelayLoop(
        channels=3,
        width=width,
        sources=rng.integers(0, 3, shape),
        shifts=rng.choice([0, 7, 8, 15], shape),
        negative=rng.integers(0, 2, shape),
        offsets=rng.integers(0, 2 * limit, nodes),
        table=rng.integers(1 - limit, limit, 2 * limit),
        taps=taps,
        tap_bits=4,
        **{"delay_frames": 2, "difference": 7, "fraction": seed % 3, "slip": 450, "reach": 3}
        | options,
    )


def random_delay_classifier(seed, classes=3, segments=2, step_bits=6, **options):
    loop = random_loop(seed, **options)
    weights = np.random.default_rng(seed).integers(-128, 128, (segments, classes, loop.nodes + 1))
    return DelayClassifier(reservoir=loop, weights=weights, step_bits=step_bits)


def random_bank(seed, bands=3, hop=3):
    rng = np.random.default_rng(seed)
    dampings = rng.integers(1, 3, bands)
    tunings = rng.uniform(-0.9, 0.9, bands) * (2 - 0.5**dampings) * 4096
    return FilterBank(hop=hop, tunings=tunings.astype(int).tolist(), dampings=dampings.tolist())


def random_spotter(seed, classifier=None, **options):
    inner = classifier or random_classifier(seed, channels=3)
    usual = {"window": 16, "pause": 3, "shortest": 4, "margin": 4, "contrast": 12, "depth": 20}
    return Spotter(
        conditioning=[random_bank(seed, inner.reservoir.channels, 12)],
        finder=WordFinder(**usual | options),
        reservoir=inner.reservoir,
        weights=inner.weights,
    )


def random_memory(seed, pixels=9, patterns=3, **options):
    rng = np.random.default_rng(seed)
    couplings = np.eye(patterns, dtype=int) * 20_000 + rng.integers(-9000, 9000, (patterns,) * 2)
    return PllMemoryCore(
        patterns=rng.integers(0, 2, (patterns, pixels)),
        couplings=couplings,
        **{"shift": 16, "harmonic": 600, "steps": 20} | options,
    )


def random_matcher(seed, pixels=7, **options):
    pattern = np.random.default_rng(seed).integers(-(2**15), 2**15, pixels)
    usual = {"gain": 500, "coupling_shift": 2, "max_failures": 1, "steps": 12}
    return PllMatcherCore(pattern=pattern, **usual | options)


def design_of(core):
    def channels(prefix, count):
        return [Channel(name=f"{prefix}{i}", offset=0.0, step=2**-15) for i in range(count)]

    ports = core.ports
    inputs = channels("in", ports.input_words - core.target_words)
    if ports.meaning in (Meaning.CLASS, Meaning.WORD):
        return Design(core=core, inputs=inputs, labels=list("abcdefgh")[: core.weights.shape[1]])
    return Design(core=core, inputs=inputs, outputs=channels("out", ports.output_words))


REFINED = {"lag": 9, "products": 0.3, "layered": True}
CONDITIONING = [Codes(ranges=[(0, 4095), None, (-70_000, 99_999)]), Decimation(factor=4)]
CORES = {
    "stochastic": lambda: random_forecaster(1),
    "fixed": lambda: random_forecaster(2, arithmetic=Fixed()),
    "trend": lambda: random_forecaster(3, word_bits=32, channels=3, outputs=3),
    "refined": lambda: random_forecaster(12, channels=4, derived=2, **REFINED),
    "refined_fixed": lambda: random_forecaster(13, arithmetic=Fixed(), derived=1, **REFINED),
    "conditioned": lambda: random_forecaster(14, channels=3).replace(conditioning=CONDITIONING),
    "classifier": lambda: random_classifier(4),
    "labeller": lambda: random_labeller(14, lag=4),
    "sequence_regressor": lambda: random_sequence_regressor(15, weight_bits=16, step_bits=6),
    "detector": lambda: random_detector(15, channels=3, arithmetic=Fixed(), lag=9).replace(
        conditioning=[Limits(bounds=[(-30_000, 20_000), (-25_000, 32_767)])]
    ),
    "learner": lambda: learning(random_forecaster(5), lms=True, stdp=True),
    "mixture": lambda: random_forecaster(7, gate_nodes=2, arithmetic=NOISY),
    "delay": lambda: random_delay_classifier(8),
    "loop": lambda: learning(random_forecaster(9, reservoir=random_loop(9, slip=0)), lms=True),
    "spotter": lambda: random_spotter(14),
    "pll_memory": lambda: random_memory(10),
    "pll_matcher": lambda: random_matcher(11),
    "dense": lambda: random_dense(6, stdp=BUSY_RULE),
}
EACH_KIND = ("stochastic", "fixed", "delay", "pll_memory", "pll_matcher")
KINDS_THEN_VARIANTS = [
    pytest.param(n, marks=[pytest.mark.slow] * (n not in EACH_KIND)) for n in CORES
]
"""For costly tests: a core of each kind, and the others behind the slow flag."""


@functools.cache
def verilog_of(name):
    return core_verilog(engine_of(CORES[name]())).encode()
