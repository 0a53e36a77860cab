"""Made-up recordings."""

from pathlib import Path

import numpy as np
import soundfile


def record(path, rising, seed, rate=8000):
    """A glide up or down through the same pitches."""
    rng = np.random.default_rng(seed)
    pitches = np.linspace(
        rng.uniform(300, 500), rng.uniform(2000, 3000), int(rng.uniform(0.2, 0.4) * rate)
    )
    phases = 2 * np.pi * pitches[:: 1 if rising else -1].cumsum() / rate
    Path(path).parent.mkdir(exist_ok=True)
    soundfile.write(path, 0.5 * np.sin(phases) + 0.01 * rng.normal(size=len(phases)), rate)
