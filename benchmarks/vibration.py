"""Generated vibration of a machine, with faults that leave its RMS as it was."""

import numpy as np
from scipy.signal import lfilter

FAULTS = ("none", "resonance", "impacts", "harmonic", "stuck", "noisy")
SHAFT = 0.0147
"""Turns for each sample: 1,764 a minute at 2,000 samples a second."""
LEAD = 1000


def vibration(
    rows: int,
    seed: int,
    fault: str = "none",
    onset: int = 0,
    damping: float = 0.005,
) -> np.ndarray:
    """A shaft's first three harmonics, two resonances that noise excites, and sensor noise."""
    rng, time = np.random.default_rng(seed), np.arange(-LEAD, rows)
    turns, forces = 2 * np.pi * (SHAFT * time + rng.random()), rng.normal(size=(4, len(time)))
    late = time >= onset
    low, high = _ringing(forces[0], 0.11, damping, 0.6), _ringing(forces[1], 0.27, 0.015, 0.3)
    shaft = sum(size * np.sin(n * turns + n) for n, size in [(1, 1.0), (2, 0.5), (3, 0.25)])
    healthy = shaft + low + high + 0.1 * forces[2]
    if fault == "stuck":
        return np.where(late, healthy.std(), healthy)[LEAD:]
    if fault == "resonance":
        moved, gone = (_ringing(forces[0] * late, 0.11 * f, damping, 0.6) for f in (1.03, 1))
        return np.asarray(healthy + moved - gone)[LEAD:]
    added = {
        "none": lambda: 0.0 * time,
        "impacts": lambda: _ringing(1.0 * (time % 97 == 0), 0.38, 0.03, 0.5),
        "harmonic": lambda: 0.15 * np.sin(5 * turns),
        "noisy": lambda: 0.1 * forces[3],
    }[fault]()
    same_rms = np.sqrt(healthy.var() / (healthy.var() + added.var()))
    return np.where(late, (healthy + added) * same_rms, healthy)[LEAD:]


def _ringing(force: np.ndarray, frequency: float, damping: float, rms: float) -> np.ndarray:
    """A resonance's response, which has that RMS if the force is white noise of unit size."""
    angle = 2 * np.pi * frequency
    radius = np.exp(-damping * angle)
    gain = rms * np.sqrt(2 * (1 - radius**2)) * np.sin(angle)
    return np.asarray(lfilter([gain], [1, -2 * radius * np.cos(angle), radius**2], force))
