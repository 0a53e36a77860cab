"""Named columns of cells, and finding them in text. No column has a role here yet."""
