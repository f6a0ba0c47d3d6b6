"""Clients of a station's web application."""

from fastapi.testclient import TestClient

from edge_app.store import credentials
from edge_app.store.columns import new_id
from edge_app.web.app import create_app

PASSWORD = "a long enough password"


def new_token(station, read_only=False):
    with station.store.write() as connection:
        return credentials.create_token(connection, new_id(), read_only)[1]


def stranger(station, **options):
    return TestClient(create_app(station), follow_redirects=False, **options)


def with_token(station, read_only=False):
    return stranger(station, headers={"Authorization": f"Bearer {new_token(station, read_only)}"})


def set_password(station):
    with station.store.write() as connection:
        credentials.set_password(connection, PASSWORD)


def signed_in(station):
    set_password(station)
    client = stranger(station)
    assert client.post("/sign-in", data={"password": PASSWORD}).status_code == 303
    return client


def all_pages(client, path, **parameters):
    items = []
    while True:
        page = client.get(path, params=parameters).raise_for_status().json()
        items += page["items"]
        if page["next"] is None:
            return items
        parameters["cursor"] = page["next"]
