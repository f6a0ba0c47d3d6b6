"""Limits how fast passwords can be guessed."""

import math
import threading
import time
from collections import deque

WINDOW_S = 300
TRIES_AN_ADDRESS = 5
TRIES_IN_ALL = 50


class Throttle:
    """Counts tries over the last five minutes. The overall limit also bounds its memory."""

    def __init__(self) -> None:
        self._tries: deque[tuple[float, str]] = deque()
        self._lock = threading.Lock()

    def admit(self, address: str) -> int:
        """Counts a try and returns 0, or returns the seconds until there is room for one."""
        now = time.monotonic()
        with self._lock:
            while self._tries and self._tries[0][0] <= now - WINDOW_S:
                self._tries.popleft()
            own = [moment for moment, who in self._tries if who == address]
            if len(own) >= TRIES_AN_ADDRESS:
                return math.ceil(own[0] + WINDOW_S - now)
            if len(self._tries) >= TRIES_IN_ALL:
                return math.ceil(self._tries[0][0] + WINDOW_S - now)
            self._tries.append((now, address))
            return 0

    def forgive(self, address: str) -> None:
        with self._lock:
            self._tries = deque(entry for entry in self._tries if entry[1] != address)
