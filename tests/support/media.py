"""Made-up recordings."""

from pathlib import Path

import numpy as np
import soundfile


def glide(rising, seed, rate=8000):
    """A glide up or down through the same pitches."""
    rng = np.random.default_rng(seed)
    pitches = np.linspace(
        rng.uniform(300, 500), rng.uniform(2000, 3000), int(rng.uniform(0.2, 0.4) * rate)
    )
    phases = 2 * np.pi * pitches[:: 1 if rising else -1].cumsum() / rate
    return 0.5 * np.sin(phases) + 0.01 * rng.normal(size=len(phases))


def record(path, rising, seed, rate=8000):
    Path(path).parent.mkdir(exist_ok=True)
    soundfile.write(path, glide(rising, seed, rate), rate)


def record_stream(path, risings, rate=8000):
    """Glides at several volumes, in noise, that begin at seconds 1, 2, 3 and so on."""
    sound = 0.01 * np.random.default_rng(0).normal(size=(len(risings) + 1) * rate)
    for n, rising in enumerate(risings, 1):
        word = glide(rising, 1000 + n, rate) / (1 + n % 3)
        sound[n * rate :][: len(word)] += word
    soundfile.write(path, sound, rate)
