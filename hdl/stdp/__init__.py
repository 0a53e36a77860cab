"""Spike-timing-dependent plasticity."""

from .synapse import SynapseHardware

__all__ = ["SynapseHardware"]
