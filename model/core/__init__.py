"""The stream contract, and the cores that join a reservoir to its stages and readout."""
