import numpy as np
import pytest
from designs import random_detector
from hypothesis import given
from hypothesis import strategies as st
from strategies import seeds

from bitpond.model import Alarm, InputError, Monitor
from bitpond.model.core.classifier import sequence_marks
from bitpond.model.novelty import reference
from bitpond.sim.vectors import stimulus


@given(seeds, st.integers(3, 9), st.integers(0, 9))
def test_each_sequence_is_answered_as_the_reference_says(seed, terms, hold_off):
    core = random_detector(seed, terms, hold_off, lag=4)
    rows, _ = stimulus(core.ports, 600, seed)
    outputs, states = core.model().run(rows, sequence_marks([3, 560, 37]), states=True)
    wanted = [reference.answers(core, part) for part in np.split(states, [3, 563])]
    assert np.array_equal(outputs, np.vstack(wanted))


def test_an_alarm_is_followed_by_its_hold_off():
    scores = np.array([5, 6, 6, 6, 6, 0, 6, 6])
    raised = reference.alarms(Alarm(threshold=5, hold_off=2), scores)
    assert raised.tolist() == [0, 1, 0, 0, 1, 0, 0, 1]


def test_residuals_that_no_monitor_watches_are_refused():
    with pytest.raises(InputError, match="shape"):
        random_detector(0).replace(monitors=[Monitor(residuals=5)])
