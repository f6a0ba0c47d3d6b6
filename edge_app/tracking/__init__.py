"""Which plant is which, and which crop it is in. Pure functions."""
