"""The fully connected stochastic layer."""
