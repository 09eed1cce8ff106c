"""Detectors that the user brings."""
