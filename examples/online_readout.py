"""A system changes under a deployed design. LMS on the chip and RLS on the host follow it."""

import numpy as np

from bitpond.learn import ReservoirRegressor, narma10, nmse

u, before = narma10(12_000)
after = 0.7 * before + 0.3 * np.roll(u, 3)

chip = ReservoirRegressor(n_neurons=60, online=True).fit(u[:3000], before[:3000])
host = ReservoirRegressor(n_neurons=60, forgetting=0.999).fit(u[:3000], before[:3000])
for rows in np.split(np.arange(3000, 10_000), 7):
    host.partial_fit(u[rows], after[rows])

for name, predicted in {
    "frozen": chip.predict(u),
    "LMS on the chip": chip.predict(u, after),
    "RLS on the host": host.predict(u),
}.items():
    print(f"{name:16} NMSE {nmse(predicted[10_000:], after[10_000:]):.3f}")
