"""A frame's way from a camera or a file into the store."""
