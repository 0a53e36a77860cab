"""The ways to run a core on a chip, each with its lanes, clocks, cost and RAM map."""
