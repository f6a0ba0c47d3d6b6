import signal
import subprocess
import sys
import time
from functools import partial
from multiprocessing import Pipe

import pytest

from edge_app import isolation
from edge_app.cron import find_zone
from edge_app.errors import InputError


def test_a_users_fault_comes_back_as_it_is_and_any_other_as_a_crash():
    with pytest.raises(InputError, match="unknown time zone"):
        isolation.first(partial(find_zone, "Mars"), 120)
    with pytest.raises(isolation.WorkerCrashedError, match="ValueError: invalid literal"):
        isolation.first(partial(int, "lettuce"), 120)


def test_a_hung_process_ends_by_itself_when_nobody_is_left_to_kill_it():
    ours, theirs = Pipe()
    with ours, theirs:
        ours.send(partial(time.sleep, 100))
        code = f"from edge_app.isolation import work; work({theirs.fileno()}, limit_s=1)"
        orphan = subprocess.run([sys.executable, "-c", code], pass_fds=[theirs.fileno()])
    assert orphan.returncode == -signal.SIGALRM
