"""Lets `python -m edge_app` stand for `rosette`."""

from edge_app.cli import main

main()
