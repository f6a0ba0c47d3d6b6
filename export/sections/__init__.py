"""Training for the tomato-section bench."""
