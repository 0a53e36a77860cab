"""The stages that hear words: a filter bank, and a finder."""
