"""Networks that are wired without looking at the targets."""
