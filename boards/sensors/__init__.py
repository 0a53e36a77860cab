"""A sensor on a board: whether it can feed a design, and the pins that it and the answers take."""
