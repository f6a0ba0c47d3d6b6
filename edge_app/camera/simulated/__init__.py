"""A bench of growing rosettes, rendered as a depth camera would see it, with its true sizes."""
