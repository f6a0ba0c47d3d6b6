"""Growth, forecasts, calibration and alerts. Pure functions of records."""
