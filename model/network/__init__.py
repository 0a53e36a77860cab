"""A network of neurons: its spec, its bit-level definition and its compiled kernel."""
