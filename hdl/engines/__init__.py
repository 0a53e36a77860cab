"""The engines that run a reservoir with its stages and readout."""
