"""Looking inside a spotter, for baselines and reports."""

import numpy as np

from bitpond.model import Channel, Design, FilterBank, Spotter
from bitpond.model.base.spec import Floats

from .examples import Ear


def word_rows(design: Design, recordings: list[Floats]) -> list[Floats]:
    """What a spotter's classifier is given for each one's word, or silence if it has none."""
    core = design.core
    assert isinstance(core, Spotter)
    bank = core.conditioning[-1]
    assert isinstance(bank, FilterBank)
    ear, silence = Ear(bank, core.finder, 0), np.full((core.finder.shortest, core.bands), -(2**15))
    return [[*ear.pieces(recording[:, 0]), silence][0] / 2**15 for recording in recordings]


def classifier_of(design: Design) -> Design:
    """A spotter's classifier as a design of its own, which takes `word_rows`."""
    core = design.core
    assert isinstance(core, Spotter)
    bands = [Channel(name=f"band{n}", offset=0, step=2**-15) for n in range(core.bands)]
    return design.replace(inputs=bands, front_end=None, roles=None, core=core.classifier)
