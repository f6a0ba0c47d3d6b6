"""The REST API, sign-in and pages."""
