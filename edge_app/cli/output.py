"""Results go to standard output; everything said about them goes to standard error."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(error: object) -> None:
    say(f"rosette: {' '.join(str(error).splitlines())}")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def with_progress(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    """Shows a bar only to a person at a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(items, total, description=description)


def start_logging() -> None:
    # The journal stamps each line itself.
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    logging.basicConfig(format=f"{stamp}%(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("edge_app").setLevel(logging.INFO)
