"""STDP on one synapse, and in a reservoir on an emulated board whose weights are read back.

python examples/stdp.py [a table of an input and a target]
"""

import sys
from contextlib import closing

import numpy as np

from bitpond.flow.emulate import emulate
from bitpond.host.data import read_dataset
from bitpond.host.driver import connect
from bitpond.learn import ReservoirRegressor, narma10
from bitpond.model import Stdp, Synapse

pre = np.arange(2000) % 10 == 0
for order, lag in (("before", 1), ("after", -1)):
    _, weights = Synapse(rule=Stdp(rate=0.25)).run(pre, np.roll(pre, lag))
    print(f"pre {order} post: the weight goes from 128 to {weights[-1]}")

u, y = read_dataset(sys.argv[1]).inputs[0].T if sys.argv[1:] else narma10(1000)
estimator = ReservoirRegressor(n_neurons=30, length=64, stdp=True).fit(u, y)
core = estimator.design_.core
with closing(emulate(estimator.design_)) as board, closing(connect(core, board.port)) as chip:
    estimator.predict(u, on=chip)
    moved = chip.learnt().reservoir.weights != core.reservoir.weights
print(f"{moved.sum()} of {moved.size} weights moved on the board")
