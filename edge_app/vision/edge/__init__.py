"""The `edge` preset, which is sized for a Pi."""
