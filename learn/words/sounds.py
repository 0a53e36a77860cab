"""Made-up sound: recordings as they might come in a stream, and sounds that are no words."""

from typing import Any

import numpy as np
from scipy.signal import lfilter

from bitpond.model.base.spec import Floats

NOISE_DB = (8, 40)
"""How far below a word its noise is."""
PACE, TILT = 0.06, 0.3
"""How much a copy's speed varies, and how far its treble may be raised or cut."""
WHINING = 0.15
"""The share of noises that have a steady tone in them."""
VOLUME_DB = (-50, -20)
MARGIN_SECONDS = 0.4


def varied(recording: Floats, rng: np.random.Generator) -> Floats:
    """A little faster or slower, and through another microphone."""
    times = np.arange(0, len(recording), np.exp(rng.uniform(-PACE, PACE)))
    sound = np.interp(times, np.arange(len(recording)), recording - recording.mean())
    return np.convolve(sound, [1, rng.uniform(-TILT, TILT)])


def in_noise(sound: Floats, rate: int, rng: np.random.Generator) -> Floats:
    """At any volume and shift, in noise. One in four is cut close, as a short clip may be."""
    margin = int(MARGIN_SECONDS * rate)
    margins = (
        rng.integers(0, margin, 2) if rng.random() < 0.25 else rng.integers(-99, 0, 2) + margin
    )
    padded = np.pad(sound / (sound.std() or 1), margins)
    noise, times = _noise(len(padded), rng), np.arange(len(padded))
    if rng.random() < WHINING:
        noise += np.sin(np.pi * 0.02 ** rng.random() * times) * rng.uniform(0.5, 3)
    noisy = padded + noise * _gain(-rng.uniform(*NOISE_DB))
    return noisy * _gain(rng.uniform(*VOLUME_DB))


def stranger(rate: int, rng: np.random.Generator) -> Floats:
    """A click or a burst of noise, a tone, a chord, a buzz or a sweep, of up to 2 s."""
    count = int(rate * 2 * 0.01 ** rng.random() ** 1.5)
    times = np.linspace(0, 1, count)

    def phases(glide: float = 0) -> Floats:
        pitch = 0.49 * (0.02 ** rng.random() if rng.random() < 0.6 else rng.uniform(0.02, 1))
        pitches = (pitch * np.exp(glide * times)).clip(max=0.49)
        return np.asarray(2 * np.pi * (pitches.cumsum() + rng.random()))

    kinds: list[Any] = [
        lambda: _noise(count, rng),
        lambda: np.convolve(_noise(count, rng), np.hanning(24) * np.sin(phases()[:24]), "same"),
        lambda: np.sin(phases()),
        lambda: sum(np.sin(phases()) * rng.uniform(0.3, 1) for _ in range(rng.integers(2, 5))),
        lambda: np.sign(np.sin(phases() / rng.uniform(1, 4))),
        lambda: np.sin(phases(rng.normal(0, 0.7))),
    ]
    envelopes: list[Any] = [1, 1, np.sin(np.pi * times), np.exp(-5 * times)]
    sound = kinds[rng.integers(len(kinds))]() * envelopes[rng.integers(len(envelopes))]
    if rng.random() < 0.6:
        return in_noise(sound, rate, rng)
    lead = int(rng.integers(2) * rng.integers(rate // 10))
    return np.pad(sound / (sound.std() or 1) * _gain(rng.uniform(-75, -10)), (lead, 1))


def _noise(count: int, rng: np.random.Generator) -> Floats:
    """White, or of any colour from hiss to rumble, with a variance of 1."""
    pole = 0 if rng.random() < 0.35 else 1 - 1.4 * 0.01 ** rng.random()
    return np.asarray(lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.standard_normal(count)))


def _gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))
