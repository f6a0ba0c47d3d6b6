import pytest

from tests.support import trial
from tests.support.greenhouse import Greenhouse


@pytest.fixture
def house(make_station):
    house = Greenhouse(make_station)
    trial.grow(house, (0, 2, 4))
    return house
