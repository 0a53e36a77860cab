"""What stands before a reservoir and after its readout: specs, and a plain reference."""
