"""Trials: a plant's days, treatments compared, and estimates against hand measurements."""
