import pytest

from tests.support.greenhouse import Greenhouse


@pytest.fixture
def house(make_station):
    return Greenhouse(make_station)
