"""`ReservoirSpotter`, on made-up words."""

import numpy as np
import pytest
from media import glide

from bitpond.learn import ReservoirSpotter, load
from bitpond.model import InputError

RECORDINGS, LABELS = [glide(n % 2, n) for n in range(8)], [0, 1] * 4


def beep(hertz, seconds=0.3):
    return np.sin(np.arange(int(8000 * seconds)) * 2 * np.pi * hertz / 8000) / 2


def test_words_may_be_tones_and_may_be_long(tmp_path):
    pitches = [500, 1500] * 4
    recordings = [beep(hertz + n, 2) for n, hertz in enumerate(pitches)]
    ReservoirSpotter("fixed", 30).fit(recordings, pitches).save(tmp_path / "m.json")
    spotter = load(tmp_path / "m.json")
    assert spotter.predict([beep(1500, 2), beep(500, 2), beep(3000, 2)]).tolist() == [1500, 500, -1]
    (word,) = spotter.words(np.pad(beep(500, 2), 4000))
    assert (word.start, word.end) == pytest.approx((0.5, 2.55), abs=0.06)


def test_silent_recordings_teach_nothing():
    with pytest.warns(UserWarning, match="no word was heard in 1 recording"):
        spotter = ReservoirSpotter(n_neurons=20).fit([*RECORDINGS, np.zeros(900)], [*LABELS, 1])
    assert spotter.score([glide(0, 50), glide(1, 51)], [0, 1]) == 1


@pytest.mark.parametrize(
    ("recordings", "labels", "cause"),
    [
        ([*RECORDINGS[:2], np.zeros(900)], ["a", "b", "c"], "any recording of class 'c'"),
        ([2**15 * recording for recording in RECORDINGS], LABELS, "from -1 to 1"),
        (RECORDINGS[0], LABELS, "several recordings"),
        (RECORDINGS, LABELS[1:], "8 recordings, and y 7"),
    ],
)
def test_mistakes_are_named(recordings, labels, cause):
    with pytest.raises(InputError, match=cause):
        ReservoirSpotter().fit(recordings, labels)
