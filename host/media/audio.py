"""Recordings, and their cochleagrams."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from bitpond.model import Cochlea, InputError
from bitpond.model.base.signals import as_sequences
from bitpond.model.base.spec import Floats, check_range

SUFFIXES = (".wav", ".wave", ".flac", ".ogg", ".aif", ".aiff")
MAX_SAMPLES = 1 << 28
BATCH_FRAMES = 2048


def read_recording(path: Path) -> tuple[Floats, int]:
    """(samples, channels) in -1..1, and their rate."""
    import soundfile  # loads a C library

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            check_range(f"the samples in {path}", sound.frames * sound.channels, 1, MAX_SAMPLES)
            return sound.read(always_2d=True), sound.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"cannot read {path} as a recording: {error.error_string}") from None


def cochleagram(samples: ArrayLike, rate: float, settings: Cochlea | None = None) -> Floats:
    """(frames, channels) of levels from 0 to 1, for (samples,) or (samples, channels) of any scale.

    Windows and bands are fixed in seconds and hertz, so every rate gives nearly the same result.
    """
    c, sound = settings or Cochlea(), as_sequences(np.asarray(samples), "the recording")[0]
    if not 2 * c.high_hz <= rate <= 10**6:
        raise InputError(
            f"bands up to {c.high_hz:g} Hz need {2 * c.high_hz:g} to 1,000,000 samples/s, "
            f"not {rate:g}"
        )
    if sound.shape[1] > len(sound):
        raise InputError(f"the recording must be (samples, channels), not {sound.shape}")
    window, bands = _analysis(c, rate)
    sound = (sound - sound.mean(axis=0)) / (np.abs(sound).max() or 1)
    windows = sliding_window_view(np.pad(sound, ((len(window) // 2,) * 2, (0, 0))), len(window), 0)
    starts = np.arange(0, len(windows), c.hop_ms * rate / 1000).astype(int)
    energies = np.empty((len(starts), c.channels))
    for at in range(0, len(starts), BATCH_FRAMES):
        spectra = np.fft.rfft(windows[starts[at : at + BATCH_FRAMES]] * window, 2 * len(window))
        powers = (np.abs(spectra[..., : len(bands)]) ** 2).sum(axis=1)
        energies[at : at + BATCH_FRAMES] = powers @ bands
    loudness = energies.sum(axis=1)
    if not loudness.any():
        raise InputError("the recording is silent")
    first, last = np.flatnonzero(loudness >= loudness.max() * 10 ** (-c.trim_db / 10))[[0, -1]]
    ratios = energies[first : last + 1] / energies.max() * 10 ** (c.floor_db / 10)
    return np.log1p(ratios) / np.log1p(10 ** (c.floor_db / 10))


@lru_cache(16)
def _analysis(c: Cochlea, rate: float) -> tuple[Floats, Floats]:
    """A Hann window, and the [bin, band] weights of triangular bands for twice its length."""
    size = max(2, round(c.window_ms * rate / 1000))
    hertz = np.fft.rfftfreq(2 * size, 1 / rate)
    mels, (low, high) = (
        np.log1p(hertz[hertz <= c.high_hz] / 700),
        np.log1p(np.array([c.low_hz, c.high_hz]) / 700),
    )
    edges, spacing = np.linspace(low, high, c.channels + 2, retstep=True)
    bands = np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / spacing)
    return np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2, bands
