"""The parallel engine: a forecaster as a scheduled graph of word operations on constants."""
