"""Growing a network for its task, in real numbers, and rounding it for the chip.

The steps work on a `Network` and its `Fit` to some `Windows` of rows: `candidates` proposes
neurons, `selection` picks some, `refinement` moves every weight, `pruning` drops neurons and
`quantisation` rounds, by a `rounding` or to `digits`. `grow` repeats them, and `forecasting` is the
plan for a forecaster.
"""
