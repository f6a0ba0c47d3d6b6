"""Settings of glibc's allocator, which keeps a frame's worth of freed memory for each thread."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def share_freed_memory(arenas: int) -> None:
    """Limits the number of memory pools that all threads share."""
    _mallopt(_M_ARENA_MAX, arenas)


def return_large_blocks(least_bytes: int = 512 * 1024) -> None:
    """Gives each block of at least this size back to the system as soon as it is freed."""
    _mallopt(_M_MMAP_THRESHOLD, least_bytes)
    _mallopt(_M_TRIM_THRESHOLD, least_bytes)


def _mallopt(parameter: int, value: int) -> None:
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(parameter, value)
