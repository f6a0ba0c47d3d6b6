"""Locks between threads and processes. The kernel frees one when its holder dies.

`filelock` shares a lock only through an SQLite file, and only its taker's thread may release it.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_app.store.errors import BusyError
from edge_app.store.files import disk_errors

_POLL_S = 0.02


@contextmanager
def lock(path: Path, busy: str, wait_s: float = 0, shared: bool = False) -> Iterator[None]:
    """Raises BusyError(busy) when the lock is still held after `wait_s`."""
    with disk_errors(path):
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
    mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB
    deadline = time.monotonic() + wait_s
    try:
        while True:
            try:
                fcntl.flock(descriptor, mode)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise BusyError(busy) from None
                time.sleep(_POLL_S)
        yield
    finally:
        os.close(descriptor)
