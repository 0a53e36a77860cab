"""The ports of every core, and the serial engine's forecaster and classifier."""
