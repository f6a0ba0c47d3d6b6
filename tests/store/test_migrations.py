import importlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_mock_engine

import edge_app
from edge_app.store import migrations, tables
from edge_app.store.database import Database
from edge_app.store.folder import DATABASE_NAME, Store


@pytest.fixture(scope="module")
def metadata():
    for path in (root := Path(edge_app.__file__).parent).rglob("*tables.py"):
        importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    return tables.metadata


@pytest.fixture
def oldest_schema(tmp_path):
    with closing(Database(tmp_path / DATABASE_NAME)) as database:
        migrations.upgrade(database, "0001")
    return tmp_path


def revision_of(path):
    with closing(sqlite3.connect(path)) as raw:
        return raw.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def test_the_migrations_build_the_tables_that_the_code_declares(station, metadata):
    with station.store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_tables_compile_in_postgresqls_dialect(metadata):
    said = []
    engine = create_mock_engine("postgresql://", lambda sql, *_: said.append(sql))
    metadata.create_all(engine, checkfirst=False)
    statements = [str(sql.compile(dialect=engine.dialect)) for sql in said]
    assert sum("CREATE TABLE" in sql for sql in statements) == len(metadata.tables)


def test_an_older_database_is_copied_and_then_upgraded(oldest_schema):
    Store(oldest_schema).close()
    assert revision_of(oldest_schema / DATABASE_NAME) == migrations.revisions()[-1]
    assert revision_of(oldest_schema / "before-upgrade-from-0001.db") == "0001"


def test_an_upgrade_that_fails_changes_nothing(oldest_schema, monkeypatch):
    last = migrations.revisions()[-1]
    steps = shutil.copytree(migrations.FOLDER, oldest_schema / "migrations")
    (steps / "versions" / "9999_bad.py").write_text(
        f"revision = '9999'\ndown_revision = '{last}'\ndef upgrade(): 1 / 0"
    )
    monkeypatch.setattr(migrations, "FOLDER", steps)
    with pytest.raises(ZeroDivisionError):
        Store(oldest_schema)
    assert revision_of(oldest_schema / DATABASE_NAME) == "0001"
    monkeypatch.undo()
    Store(oldest_schema).close()
