"""Spoken digits in a stream: words found, false words, and the cost on an iCEBreaker."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from common import BUILDS, SEEDS, data_folder, header, row, spoken_digits
from scipy.signal import lfilter, resample
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier

from bitpond.flow.build import build
from bitpond.flow.verify import verify
from bitpond.host import cochleagram
from bitpond.learn import ReservoirClassifier, ReservoirSpotter
from bitpond.model import Design, Microphone, engine_of
from bitpond.model.base.spec import Floats

RATE, VOLUME, TOLERANCE = 8000, 0.03, 0.4
FRAME, PAUSE = 96, 16
MINUTES = 10
Listener = Callable[[Floats], list[tuple[float, str]]]
"""From sound to the words in it, each with the time at which it is reported."""


def joined(sounds: list[Floats], rng: np.random.Generator) -> tuple[Floats, Floats, float]:
    """With pauses of 0.3 to 1 s, at levels within 12 dB; their ends; and their RMS."""
    sounds = [(s - s.mean()) / s.std() * VOLUME * 10 ** rng.uniform(-0.3, 0.3) for s in sounds]
    parts = [np.pad(sound, (int(rng.uniform(0.3, 1) * RATE), 0)) for sound in sounds]
    ends, power = np.cumsum([len(part) for part in parts]), np.mean([s.var() for s in sounds])
    return np.pad(np.concatenate(parts), (0, RATE)), ends / RATE, float(np.sqrt(power))


def noise(count: int, rng: np.random.Generator, pole: float = 0) -> Floats:
    """Of variance 1: white, or with a `pole` near 1, a rumble."""
    return np.asarray(lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.normal(size=count)))


def in_stream(
    listen: Listener, words: list[Floats], labels: Any, below_db: float, wavering_db: float = 0
) -> float:
    """The share that are reported once, rightly, and in time. A report counts for one word only."""
    rng = np.random.default_rng(0)
    order = rng.permutation(len(words))
    sound, ends, size = joined([words[n] for n in order], rng)
    hiss = noise(len(sound), rng) * 10 ** (wavering_db * noise(len(sound), rng, 0.999) / 20)
    reports: list[list[str]] = [[] for _ in words]
    for when, label in listen(
        (sound + hiss / hiss.std() * size * 10 ** (-below_db / 20)).clip(-1, 0.999)
    ):
        if abs(when - ends[n := np.abs(when - ends).argmin()]) <= TOLERANCE:
            reports[n].append(label)
    return float(np.mean([found == [labels[n]] for found, n in zip(reports, order, strict=True)]))


def alone(listen: Listener, words: list[Floats], labels: Any, padded: bool) -> float:
    """The same for each in a clip: as it is, or with 0.3 s on each side and noise 30 dB down."""
    rng, right = np.random.default_rng(0), []
    for word, label in zip(words, labels, strict=True):
        clip = np.pad(word, int(0.3 * RATE) * padded)
        clip = clip + padded * noise(len(clip), rng) * word.std() * 10**-1.5
        right.append([found for _, found in listen(clip.clip(-1, 0.999))] == [label])
    return float(np.mean(right))


def false_words(listen: Listener) -> float:
    """For each minute of tones and bursts of noise, which come and go as the words do."""
    rng, sounds = np.random.default_rng(0), []
    for n in range(MINUTES * 50):
        times = np.arange(int(rng.uniform(0.1, 1) * RATE)) / RATE
        tone = np.sin(2 * np.pi * rng.uniform(100, 3500) * times)
        sounds.append(tone if n % 2 else noise(len(times), rng, rng.choice([0, 0.7, 0.95])))
    sound, _, size = joined(sounds, rng)
    return len(listen(sound + noise(len(sound), rng) * size / 10)) * 60 * RATE / len(sound)


def on_the_chip(design: Design) -> Listener:
    return lambda sound: [(word.time, word.label) for word in design.words(sound)]


def on_the_host(classify: Callable[[list[Floats]], Any]) -> Listener:
    """Cut out what stays 3 dB above the stream's quiet level, and name its cochleagram.

    A clip is named whole.
    """

    def listen(sound: Floats) -> list[tuple[float, str]]:
        if len(sound) < 3 * RATE:
            return [(0, classify([cochleagram(sound, RATE)])[0])]
        powers = (sound[: len(sound) // FRAME * FRAME].reshape(-1, FRAME) ** 2).mean(axis=1)
        loud = np.flatnonzero(powers > 2 * np.quantile(powers, 0.3))
        runs = [r for r in np.split(loud, np.flatnonzero(np.diff(loud) > PAUSE) + 1) if len(r) > 3]
        cuts = [cochleagram(sound[r[0] * FRAME : (r[-1] + 1) * FRAME], RATE) for r in runs]
        return list(
            zip([(r[-1] + PAUSE) * FRAME / RATE for r in runs], classify(cuts), strict=True)
        )

    return listen


def peers(words: list[Floats], labels: Any) -> dict[str, Listener]:
    """Two are trained in noise as well, on cochleagrams that are stretched to 16 frames."""
    rng = np.random.default_rng(0)
    noisy = [w + noise(len(w), rng) * w.std() * 10 ** -rng.uniform(0.4, 2) for w in words * 2]
    frames = [cochleagram(word, RATE) for word in words + noisy]

    def flat(sequences: list[Floats]) -> Floats:
        return np.array([resample(sequence, 16).ravel() for sequence in sequences])

    def trained(method: Any) -> Listener:
        method.fit(flat(frames), np.tile(labels, 3))
        return on_the_host(lambda sequences: method.predict(flat(sequences)))

    former = ReservoirClassifier().fit(frames[: len(words)], labels)
    return {
        "`--front-end host`": on_the_host(former.predict),
        "Nearest mean, on the host": trained(NearestCentroid()),
        "Perceptron of 256 units, on the host": trained(
            MLPClassifier((256,), alpha=0.01, random_state=0)
        ),
    }


def main() -> None:
    _, training, test = spoken_digits(data_folder(__doc__), Microphone())
    known, words = ([x[:, 0] for x in part.inputs] for part in (training, test))

    def scores(listen: Listener) -> list[float]:
        clips = [alone(listen, words, test.labels, padded) for padded in (False, True)]
        streams = [in_stream(listen, words, test.labels, *db) for db in ([20], [10], [20, 2])]
        return [*clips, *streams, false_words(listen)]

    def show(title: str, found: Any, *more: str) -> None:
        row(title, *(f"{score:.1%}" for score in found[:5]), f"{found[5]:.1f}", *more)

    header(
        ["Method", "Clean", "Padded", "Stream", "At 10 dB", "Wavering", "False a minute", "Seconds"]
    )
    designs = {}
    for kind in ("stochastic", "fixed", "delay"):
        runs = []
        for seed in SEEDS if kind == "stochastic" else [0]:
            start = time.process_time()
            design = ReservoirSpotter(kind, random_state=seed).fit(known, training.labels).design_
            seconds, designs[kind] = time.process_time() - start, designs.get(kind, design)
            runs.append([*scores(on_the_chip(design)), seconds])
        show(kind.capitalize(), median := np.median(runs, axis=0), f"{median[-1]:.0f}")
    for title, listen in peers(known, training.labels).items():
        show(title, scores(listen), "")

    header(["Kind", "Lanes", "Cells", "RAMs", "DSPs", "MHz", "Fmax", "MHz for real time"])
    for kind in ("stochastic", "fixed"):
        b = build(design := designs[kind], "icebreaker", BUILDS / f"stream-{kind}")
        if mismatch := verify(design, words[:20], lanes=b.lanes).first:
            raise SystemExit(f"{kind}: {mismatch}")
        needed = engine_of(design.core, b.lanes).real_time_clocks() * RATE / 1e6
        clocks = (f"{mhz:.3g}" for mhz in (b.clock_mhz, b.fmax_mhz, needed))
        row(kind.capitalize(), b.lanes, f"{b.logic_cells:,}", b.block_rams, b.dsps, *clocks)


if __name__ == "__main__":
    main()
