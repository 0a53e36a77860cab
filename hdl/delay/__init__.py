"""The time-delay reservoir, and the frame engine that classifies with it."""
