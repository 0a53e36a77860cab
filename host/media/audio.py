"""Recordings: as a chip's microphone would give them, and as cochleagrams."""

from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from bitpond.model import Cochlea, InputError, Microphone
from bitpond.model.base.signals import as_sequences
from bitpond.model.base.spec import Floats, check_range
from bitpond.model.front_end import WINDOW_SECONDS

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


def as_heard(samples: ArrayLike, rate: float, microphone: Microphone | None = None) -> Floats:
    """(samples, 1) from -1 to 1 at a microphone's rate, for (samples,) or (samples, channels).

    Sound that fits 16-bit words as it is stays so. Any other is scaled to fill half of them.
    """
    m = microphone or Microphone()
    sound = _checked(samples, rate, m.high_hz)
    if sound.shape[1] > 1:  # channels in opposite phase would cancel
        covariance = np.cov(sound.T)
        signs = np.where(covariance[covariance.diagonal().argmax()] < 0, -1, 1)
        sound = sound @ signs[:, None] / len(signs)
    if rate != m.rate:
        from scipy.signal import resample_poly  # slow to import

        ratio = Fraction(m.rate / rate).limit_denominator(2000)
        sound = resample_poly(sound, ratio.numerator, ratio.denominator, padtype="mean")
    if (sound * 2**15 % 1).any() or not -1 <= sound.min() <= sound.max() < 1:
        sound = np.rint(sound / np.abs(sound).max() * 2**14) / 2**15
    return sound


def word_share(sound: Floats, microphone: Microphone) -> float:
    """How much of the sound in a recording, as heard, is one word that the chip can keep."""
    from bitpond.model.stages.sound.kernel import heard  # Numba is slow to import

    samples = np.rint(sound[:, 0] * 2**15).astype(np.int32)
    pieces = heard(microphone.filter_bank(), microphone.finder(WINDOW_SECONDS), samples)
    return pieces[0][0] if pieces else 0


def _checked(samples: ArrayLike, rate: float, high_hz: float) -> Floats:
    sound = as_sequences(np.asarray(samples), "the recording")[0]
    if not 2 * high_hz <= rate <= 10**6:
        raise InputError(
            f"bands up to {high_hz:g} Hz need {2 * high_hz:g} to 1,000,000 samples/s, not {rate:g}"
        )
    if sound.shape[1] > len(sound):
        raise InputError(f"the recording must be (samples, channels), not {sound.shape}")
    return sound


def cochleagram(samples: ArrayLike, rate: float, settings: Cochlea | None = None) -> Floats:
    """(frames, channels) of levels from 0 to 1, for (samples,) or (samples, channels) of any scale.

    Windows and bands are fixed in seconds and hertz, so every rate gives nearly the same result.
    """
    c = settings or Cochlea()
    sound = _checked(samples, rate, c.high_hz)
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
