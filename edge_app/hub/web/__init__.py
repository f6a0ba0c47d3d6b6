"""The hub's pages and REST API."""
