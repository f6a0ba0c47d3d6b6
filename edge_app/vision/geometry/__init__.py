"""Depth, the bench and outlines, in metres."""
