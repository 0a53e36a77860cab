"""Fit a readout to the states that an emulated board reports, and load it back.

python examples/train_on_device.py [a table of an input and a target]
"""

import sys
from contextlib import closing

import numpy as np

from bitpond.flow.emulate import emulate
from bitpond.host.data import read_dataset
from bitpond.host.driver import connect
from bitpond.learn import ReservoirRegressor, narma10, nmse

u, before = read_dataset(sys.argv[1]).inputs[0].T if sys.argv[1:] else narma10(500)
after = 0.7 * before + 0.3 * np.roll(u, 3)
estimator = ReservoirRegressor(n_neurons=30, length=64).fit(u, before)

design, cut = estimator.design_, len(u) * 4 // 5
with closing(emulate(design)) as board, closing(connect(design.core, board.port)) as chip:
    print(f"old readout: NMSE {nmse(estimator.predict(u, on=chip)[cut:], after[cut:]):.3f}")
    chip.load(estimator.refit(u[:cut], after[:cut], on=chip).design_.core)
    print(f"new readout: NMSE {nmse(estimator.predict(u, on=chip)[cut:], after[cut:]):.3f}")
