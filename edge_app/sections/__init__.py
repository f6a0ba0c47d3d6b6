"""The tomato-section bench: cut fruits on a tray, measured for breeders."""
