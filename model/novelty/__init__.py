"""Anomaly detection: the detector's spec, its plain reference, and its compiled model."""
