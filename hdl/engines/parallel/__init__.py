"""The parallel engine: a scheduled graph as registers and adders, behind a handshake."""
