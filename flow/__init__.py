"""The steps from a data file to a running board, each callable from Python."""
