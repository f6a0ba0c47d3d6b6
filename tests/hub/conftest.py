from contextlib import closing

import pytest

from tests.support import postgres
from tests.support.house import House


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg")
    if not postgres.PROGRAM:
        pytest.skip("needs PostgreSQL")
    with postgres.Postgres("fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "sqlite":
        return None
    return request.getfixturevalue("postgres_server").new_database()


@pytest.fixture
def house(tmp_path, database_url):
    with closing(House(tmp_path, database_url)) as house:
        yield house
