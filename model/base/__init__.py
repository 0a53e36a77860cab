"""What every other part of the model builds on: errors, checked data, and safe writing."""
