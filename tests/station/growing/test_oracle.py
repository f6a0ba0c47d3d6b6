"""Whatever a grower does, in whatever order: the tables equal a rebuild, and nothing typed moves.

`benchmarks.oracle` plays more of these sequences.
"""

import pytest

from tests.support.grower import play

STEPS = 25
# In these, a crop's notes are derived again after two more crops have followed it.
LONG_PLACES = 1119, 1139
# Each of these has shown a fault.
ONCE_FAILING = (
    *(2024, 3096, 4118, 5104, 6067, 7104, 8140, 10420),
    *(11003, 11023, 11115, 16141, 17271, 19015, 20708, 20898),
)
SEEDS = *range(6), *LONG_PLACES, *ONCE_FAILING
RENUMBERS = pytest.mark.xfail(
    strict=True, reason="a plant keeps the number that it got while a picture was excluded"
)
STILL_FAILING = [pytest.param(seed, marks=RENUMBERS) for seed in (20818, 22022)]


@pytest.mark.parametrize("seed", [*SEEDS, *STILL_FAILING])
def test_any_sequence_leaves_what_a_rebuild_gives(seed):
    assert play(seed, STEPS) > STEPS / 2
