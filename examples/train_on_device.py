"""Fit a readout to the states that an emulated board reports, and load it back."""

from contextlib import closing

import numpy as np

from bitpond.flow.emulate import emulate
from bitpond.host.driver import connect
from bitpond.learn import ReservoirRegressor, narma10, nmse

u, before = narma10(500)
after = 0.7 * before + 0.3 * np.roll(u, 3)
estimator = ReservoirRegressor(n_neurons=30, length=64).fit(u, before)

design = estimator.design_
with closing(emulate(design)) as board, closing(connect(design.core, board.port)) as chip:
    print(f"old readout: NMSE {nmse(estimator.predict(u, on=chip)[400:], after[400:]):.3f}")
    chip.load(estimator.refit(u[:400], after[:400], on=chip).design_.core)
    print(f"new readout: NMSE {nmse(estimator.predict(u, on=chip)[400:], after[400:]):.3f}")
