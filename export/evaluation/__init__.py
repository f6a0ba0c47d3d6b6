"""Scores of exported bundles, measured through the code that ships."""
