"""`ReservoirRegressor`: from a time series to a forecasting design."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from bitpond.learn.growth import grow as growth
from bitpond.learn.growth.candidates import Proposer
from bitpond.learn.network.embedding import filter_depth, usual_depth
from bitpond.learn.network.topologies import TOPOLOGIES
from bitpond.learn.network.wiring import contractive
from bitpond.learn.readout.fit import ReadoutFit, fit_readout
from bitpond.learn.readout.mixture import choose_gate, fit_mixture
from bitpond.learn.readout.online import adapted, lms_for
from bitpond.learn.readout.slow import slow_readout
from bitpond.learn.stages.scaling import Scaling, choose_scaling
from bitpond.learn.training_set import TrainingSet, batches, hold_out, past_washout
from bitpond.model import Backend, DelayLoop, Design, Forecaster, InputError, Reservoir, Stdp
from bitpond.model.base.signals import is_sequence_list
from bitpond.model.base.spec import Floats, check_choice, check_range
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.core.kernel import Pool, reservoir_states
from bitpond.model.core.reservoir_core import AnyReservoir
from bitpond.model.network.spec import MAX_FAN_IN
from bitpond.model.readout.spec import MAX_GATE_NODES

from .base import Progress, check_count, one_thread, shaped_like
from .construction import SEARCH_NEURONS
from .refitting import Refittable
from .targets import as_targets

WIRINGS = ("grown", *TOPOLOGIES)
RANDOM_WIRING_SETTINGS = (
    *("spectral_radius", "input_scaling", "bias_scaling", "leak", "activation"),
    *("intrinsic_plasticity", "decorrelate"),
)
FORECASTING_LOOP = {"delay_frames": 1, "phi0": -np.pi / 4, "difference": 0}
"""Positive feedback of a gain near 1, which keeps the past for longest."""
LOOP_TRIALS: list[tuple[float, dict[str, Any]]] = [
    (rho, FORECASTING_LOOP | {"beta": beta, "tau": tau, "mismatch": mismatch})
    for rho in (0.04, 0.1, 0.25)
    for beta in (0.9, 1.0)
    for tau, mismatch in [(0.5, 3), (1.5, 7)]
]
CLEAR_WIN = 10
"""A network whose error is this many times below the long filter's has no need of its delays."""


class ReservoirRegressor(RegressorMixin, Refittable):  # type: ignore[misc]
    """Learns to map a time series to targets, step by step, as an FPGA design.

    `predict` returns exactly what the chip does. docs/python.md lists the settings.
    """

    core_type = Forecaster

    def __init__(
        self,
        kind: str = "stochastic",
        n_neurons: int = 200,
        length: int = 256,
        *,
        width: int | None = None,
        wiring: str = "grown",
        fan_in: int = 3,
        embedding: int | None = None,
        washout: int | None = None,
        ridge: float | None = None,
        noise: float = 0.0,
        experts: int = 1,
        slow_features: int | None = None,
        stdp: bool | Stdp | dict[str, Any] = False,
        online: bool = False,
        learning_rate: float = 0.3,
        forgetting: float = 1.0,
        spectral_radius: float = 0.9,
        input_scaling: float = 1.0,
        bias_scaling: float = 0.5,
        leak: float = 1.0,
        activation: str = "tanh",
        stream_noise: bool = False,
        intrinsic_plasticity: bool = False,
        decorrelate: bool = False,
        beta: float | None = None,
        phi0: float | None = None,
        tau: float | None = None,
        theta: float | None = None,
        delay_frames: int | None = None,
        mismatch: int | None = None,
        difference: int | None = None,
        W: Any = None,
        W_in: Any = None,
        bias: Any = 0.0,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @one_thread
    def fit(self, X: Any, y: Any, *, progress: Progress = lambda share: None) -> Self:
        """Learn from one series, or from lists of sequences that each start from reset."""
        self._check_settings()
        rng = self._rng()
        training, scaling, flat = self.training_set(X, y, rng)
        if self.online and any(h > 1 for _, h in scaling.leads.values()):
            raise InputError(
                "an online readout needs each target one row later, so a horizon of 0 or 1"
            )
        reservoir, fit = (self._best_loop if self.kind == "delay" else self._network)(
            training, rng, progress
        )
        fit = self._refined(reservoir, fit, training)
        self._remember(fit)
        self.design_ = Design(
            inputs=scaling.inputs,
            outputs=scaling.outputs,
            horizon=min((h for _, h in scaling.leads.values()), default=0),
            settings=self._settings(reservoir.channels) | {"flat_targets": flat},
            core=Forecaster(
                reservoir=reservoir,
                readout=fit.readout,
                word_bits=scaling.word_bits,
                differenced=scaling.differenced,
                anchors=scaling.anchors,
                feedback=scaling.feedback,
                gate=fit.gate,
                stdp=self._rule(),
                lms=lms_for(fit.readout, fit.moments, self.learning_rate) if self.online else None,
            ),
        )
        return self

    def training_set(
        self, X: Any, y: Any, rng: np.random.Generator
    ) -> tuple[TrainingSet, Scaling, bool]:
        """Training data as `fit` scales it, the scaling, and whether the targets are flat."""
        xs = self._signals(X, fitting=True)
        ys, output_names, flat = as_targets(y, xs, is_sequence_list(X))
        scaling = choose_scaling(xs, ys, self._input_names(xs[0].shape[1]), output_names)
        self.washout_ = self.washout_for(xs)
        scored = past_washout(xs, self.washout_)
        x, marks = np.concatenate(xs), sequence_marks([len(x) for x in xs])
        if self.noise:
            x = x + rng.normal(size=x.shape) * [self.noise * 2**15 * c.step for c in scaling.inputs]
        rows, targets = scaling.training_set(x, np.concatenate(ys), marks)
        return TrainingSet(rows, marks, targets, scored, hold_out(scored)), scaling, flat

    def predict(self, X: Any, y: Any = None, *, on: Backend | None = None) -> Any:
        """One row for each step, from reset. `on` is a simulation or a board to use for it.

        An online readout learns from each row of `y` after it has predicted that row.
        """
        xs = self._signals(X)
        ys = None if y is None else as_targets(y, xs, is_sequence_list(X))[0]
        return shaped_like(X, xs, self._like_targets(self.design_.predict(xs, on, ys)))

    def generate(self, X: Any, steps: int, *, on: Backend | None = None) -> Floats:
        """Warm up on a series, then feed the forecasts back: the `steps` rows that follow it."""
        sequences = self._signals(X)
        return self._like_targets(self.design_.generate(sequences, steps, on))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, over the steps of each sequence that follow its washout."""
        xs = self._signals(X)
        ys, _, _ = as_targets(y, xs, is_sequence_list(X))
        settled = np.concatenate(
            [np.arange(len(x)) >= min(self.washout_for([x]), len(x) // 2) for x in xs]
        )
        weights = None if sample_weight is None else np.asarray(sample_weight)[settled]
        predicted = self.design_.predict(xs)[settled]
        return float(r2_score(np.concatenate(ys)[settled], predicted, sample_weight=weights))

    def _network(
        self, training: TrainingSet, rng: np.random.Generator, progress: Progress
    ) -> tuple[Reservoir, ReadoutFit]:
        """A reservoir with its readout: behind the usual delay line, or a longer one if better."""
        channels, neurons = training.rows.shape[1], self.n_neurons
        excerpt = training.excerpt(growth.MAX_ROWS, self.washout_)
        own_matrices = self.W is not None or self.W_in is not None

        def attempt(depth: int, surplus: float) -> tuple[Reservoir, ReadoutFit]:
            if self._grows:
                proposer = Proposer(self._arithmetic(), channels, depth, self.fan_in, rng)
                r = growth.grow(proposer, excerpt, neurons, surplus, progress)
            else:
                synapses = self.fan_in - 2 if self.stdp else 1
                r = self._echo_state_network(
                    rng, excerpt.rows, excerpt.marks, depth, input_synapses=synapses
                )
            if rule := self._rule():
                r = adapted(r if own_matrices else contractive(r), rule, excerpt)
            return r, self._readout(r, training)

        if own_matrices or self.embedding is not None:
            return attempt(self._depth(self.embedding or 0, channels), growth.SURPLUS)
        usual = usual_depth(channels, neurons)
        longer, filter_loss = filter_depth(excerpt, neurons)
        attempts = [attempt(usual, growth.SURPLUS)]
        if longer > usual and attempts[0][1].held_out_loss > filter_loss - np.log(CLEAR_WIN):
            attempts.append(attempt(longer, 0))
        return min(attempts, key=lambda pair: pair[1].held_out_loss)

    def _best_loop(
        self, training: TrainingSet, rng: np.random.Generator, progress: Progress
    ) -> tuple[DelayLoop, ReadoutFit]:
        """The best on the held-out rows of some delay loops, with its readout."""
        excerpt, tried = training.excerpt(growth.MAX_ROWS, self.washout_), []
        make = partial(self._loop, rng, training.rows, usual_width=12)
        for number, (rho, usual) in enumerate(LOOP_TRIALS, 1):
            setting = usual | {"input_scaling": rho * self.input_scaling}
            loop = make(neurons=min(self.n_neurons, SEARCH_NEURONS), **setting)
            tried.append((self._readout(loop, excerpt).held_out_loss, setting, loop))
            progress(number / (len(LOOP_TRIALS) + 1))
        _, setting, loop = min(tried, key=lambda trial: trial[0])
        if self.n_neurons > SEARCH_NEURONS:
            loop = make(**setting)
        return loop, self._readout(loop, training)

    def _readout(self, r: AnyReservoir, training: TrainingSet) -> ReadoutFit:
        seen = batches(Pool(r), training, r.nodes)
        return fit_readout(seen, r.linear_nodes, self._ridge(), self._headroom())

    def _refined(self, r: AnyReservoir, fit: ReadoutFit, training: TrainingSet) -> ReadoutFit:
        """The readout of slow features, or the mixture, where the settings ask for one."""
        if self.slow_features:
            seen = batches(Pool(r), training, r.nodes)
            return slow_readout(seen, fit, self.slow_features, self._headroom())
        if self.experts == 1:
            return fit
        excerpt = training.excerpt(growth.MAX_ROWS, self.washout_)
        shaping = excerpt.scored & ~excerpt.held_out
        states = reservoir_states(r, excerpt.rows, excerpt.marks)[shaping]
        gate = choose_gate(states, excerpt.targets[shaping], fit.readout, self.experts)
        return fit_mixture(batches(Pool(r), training, r.nodes), gate, fit)

    def _check_settings(self) -> None:
        self._check_reservoir_settings()
        check_choice("wiring", self.wiring, WIRINGS)
        check_range("noise", self.noise, 0, 1)
        check_range("ridge", self.ridge or 0, 0, 1e6)
        check_choice("experts", self.experts, [1 << n for n in range(MAX_GATE_NODES + 1)])
        if self.slow_features is not None:
            check_count("slow_features", self.slow_features, 1, self.n_neurons)
        if self.experts > 1 and (self.online or self.slow_features):
            raise InputError("a mixture of readouts can neither learn online nor use slow features")
        if self.stdp:
            check_range("with STDP, the fan-in", self.fan_in, 3, MAX_FAN_IN)
        if self._grows and (changed := self._changed(RANDOM_WIRING_SETTINGS)):
            raise InputError(f"{changed[0]} applies only to random wiring: set wiring to 'random'")

    @property
    def _grows(self) -> bool:
        given = self.W is not None or self.W_in is not None
        return self.wiring == "grown" and self.kind != "delay" and not given and not self.stdp

    def _rule(self) -> Stdp | None:
        if isinstance(self.stdp, Stdp) or not self.stdp:
            return self.stdp or None
        return Stdp(**self.stdp) if isinstance(self.stdp, dict) else Stdp()

    def _like_targets(self, outputs: Floats) -> Floats:
        return outputs[:, 0] if self.design_.settings.get("flat_targets") else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
