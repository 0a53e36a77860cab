"""The time-delay reservoir."""
