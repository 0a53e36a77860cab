"""A system changes under a deployed design. LMS on the chip and RLS on the host follow it.

python examples/online_readout.py [a table of an input and a target]
"""

import sys

import numpy as np

from bitpond.host.data import read_dataset
from bitpond.learn import ReservoirRegressor, narma10, nmse

u, before = read_dataset(sys.argv[1]).inputs[0].T if sys.argv[1:] else narma10(12_000)
after = 0.7 * before + 0.3 * np.roll(u, 3)
changed, judged = len(u) // 4, len(u) * 5 // 6

chip = ReservoirRegressor(n_neurons=60, online=True).fit(u[:changed], before[:changed])
host = ReservoirRegressor(n_neurons=60, forgetting=0.999).fit(u[:changed], before[:changed])
for rows in np.array_split(np.arange(changed, judged), 7):
    host.partial_fit(u[rows], after[rows])

for name, predicted in {
    "frozen": chip.predict(u),
    "LMS on the chip": chip.predict(u, after),
    "RLS on the host": host.predict(u),
}.items():
    print(f"{name:16} NMSE {nmse(predicted[judged:], after[judged:]):.3f}")
