"""Measurements over time: identity, growth, forecasts, calibration and alerts."""
