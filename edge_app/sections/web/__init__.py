"""The bench's routes and pages."""
