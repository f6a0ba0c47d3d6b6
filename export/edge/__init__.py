"""The `edge` preset's three commands: fit, export and evaluate."""
