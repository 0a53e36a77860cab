"""Learning what is normal.

`shapes` and `spectrum` add neurons that describe a signal to a `sketch`. `whitening` finds what is
left of each once others have predicted it, `tails` says how large that grows on normal rows, and
`detector` joins them.
"""
