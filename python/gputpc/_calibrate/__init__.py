"""Calibration from the data: reconstruct, fit, and repeat until nothing moves."""
