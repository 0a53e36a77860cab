"""A core with no host: the sensors' ports, the writer of its answers, and all of them joined."""
