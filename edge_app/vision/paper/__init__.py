"""The `paper` preset: the lettuce paper's network."""
