"""The detector's hardware, on cores that the usual one does not cover."""

import pytest
from designs import design_of, random_detector

from bitpond.flow.verify import verify
from bitpond.model import Alarm, Decimation, Limits, Monitor

SETTLING = [Monitor(residuals=6, smoothing=12, settling=2)]
CORES = {
    "scores at the threshold": lambda: random_detector(2, terms=5).replace(
        monitors=SETTLING, alarm=Alarm(threshold=0)
    ),
    "decimated": lambda: random_detector(3, terms=11, hold_off=40).replace(
        conditioning=[Limits(bounds=[(-9000, 9000)]), Decimation(factor=4)]
    ),
}


@pytest.mark.parametrize("name", CORES)
def test_scores_and_alarms_are_the_models(name):
    assert verify(design_of(CORES[name]()), samples=1500).mismatches == 0
