import re
import time
from datetime import timedelta

import pytest
import time_machine
from fastapi.testclient import TestClient

from edge_app.store.columns import utc_now
from edge_app.web import pages, throttle
from edge_app.web.app import create_app
from edge_app.web.protection import MAX_BODY_BYTES
from tests.support.toys import store_frame
from tests.support.web import PASSWORD, new_token, set_password, signed_in, stranger, with_token


def operations(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        if path != "/healthz":
            yield from ((method, re.sub(r"{\w+}", "1", path)) for method in methods)


def test_every_api_route_refuses_a_stranger_and_a_wrong_token(station):
    client = stranger(station)
    found = list(operations(client))
    assert ("get", "/api/v1/captures/1/pictures/1") in found
    for method, path in found:
        for headers in ({}, {"Authorization": "Bearer rosette_wrong"}):
            assert client.request(method, path, headers=headers).status_code == 401, path


def test_every_page_sends_a_stranger_to_sign_in(station):
    client = stranger(station)
    for router in pages.routers:
        for route in router.routes:
            answer = client.request(min(route.methods), re.sub(r"{.+?}", "1", route.path))
            assert answer.headers["location"].startswith("/sign-in"), route.path


def test_health_and_docs_are_open_and_load_nothing_from_outside(station):
    client = stranger(station)
    assert client.get("/healthz").json() == {"status": "ok"}
    assert "://" not in client.get("/docs").raise_for_status().text


def test_a_read_only_token_changes_nothing_and_sees_no_tokens(station):
    client = with_token(station, read_only=True)
    assert client.get("/api/v1/captures").status_code == 200
    assert client.get("/api/v1/tokens").status_code == 403
    for method, path in operations(client):
        if method != "get":
            assert client.request(method, path).status_code == 403, path


def test_a_revoked_token_stops_working_at_once(station):
    owner = with_token(station)
    made = owner.post("/api/v1/tokens", json={"name": "grafana"}).json()
    reader = stranger(station, headers={"Authorization": f"Bearer {made['token']}"})
    assert reader.get("/api/v1/plants").status_code == 200
    assert made["token"] not in owner.get("/api/v1/tokens").text
    assert owner.delete(f"/api/v1/tokens/{made['id']}").status_code == 204
    assert reader.get("/api/v1/plants").status_code == 401


def test_no_secret_is_stored_as_it_is(station):
    client = signed_in(station)
    secrets = [PASSWORD, new_token(station), *client.cookies.values()]
    stored = b"".join(path.read_bytes() for path in station.store.folder.glob("rosette.db*"))
    assert b"$argon2id$" in stored
    assert not [secret for secret in secrets if secret.encode() in stored]


def test_nobody_can_sign_in_until_a_password_is_set(station):
    client = stranger(station)
    assert "no password yet" in client.get("/sign-in").text
    assert client.post("/sign-in", data={"password": ""}).status_code == 401


def test_a_session_opens_the_page_and_its_pictures_until_sign_out(station):
    capture = store_frame(station)
    client = signed_in(station)
    picture = f"/api/v1/captures/{capture.id}/pictures/overlay"
    assert client.get("/").status_code == client.get(picture).status_code == 200
    copied = dict(client.cookies)
    client.post("/sign-out")
    assert stranger(station, cookies=copied).get(picture).status_code == 401


def test_a_session_ends_with_a_new_password_and_after_a_month(station):
    cookies = dict(signed_in(station).cookies)
    client = stranger(station, cookies=cookies)
    with time_machine.travel(utc_now() + timedelta(days=31)):
        assert client.get("/api/v1/plants").status_code == 401
    assert client.get("/api/v1/plants").status_code == 200
    set_password(station)
    assert client.get("/api/v1/plants").status_code == 401


def test_the_cookie_is_hidden_from_scripts_and_secure_over_tls(station):
    set_password(station)
    client = stranger(station, base_url="https://testserver")
    cookie = client.post("/sign-in", data={"password": PASSWORD}).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie.split("; "))


def test_guessing_is_stopped_for_that_address_only(station):
    set_password(station)
    app = create_app(station)
    guesser, grower = (
        TestClient(app, client=(name, 1), follow_redirects=False) for name in ("guesser", "grower")
    )
    guesses = [guesser.post("/sign-in", data={"password": "x"}).status_code for _ in range(6)]
    assert guesses == [401] * 5 + [429]
    assert guesser.post("/sign-in", data={"password": PASSWORD}).status_code == 429
    assert grower.post("/sign-in", data={"password": PASSWORD}).status_code == 303


def test_guessing_from_many_addresses_is_stopped_too_and_the_limit_lifts(monkeypatch):
    limit = throttle.Throttle()
    waits = []
    for address in map(str, range(51)):
        waits.append(limit.wait_s(address))
        limit.count_failure(address)
    assert not any(waits[:-1])
    assert 0 < waits[-1] <= 300
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    assert limit.wait_s("another") == 0


def test_sign_in_leads_back_only_to_this_station(station):
    client = signed_in(station)
    for wanted, given in {
        "/plants/1?x=2": "/plants/1?x=2",
        "//elsewhere.test": "/",
        "/\\elsewhere.test": "/",
        "/\t/elsewhere.test": "/",
        "https://elsewhere.test": "/",
    }.items():
        assert client.get("/sign-in", params={"next": wanted}).headers["location"] == given


def test_another_site_cannot_write_with_the_growers_cookie(station):
    client = signed_in(station)
    for headers in (
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://testserver:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        for path in ("/api/v1/captures", "/sign-in", "/sign-out"):
            assert client.post(path, headers=headers).status_code == 403
    own = client.post("/api/v1/captures", headers={"Origin": "http://testserver"})
    assert own.status_code == 201


def test_the_stations_name_stays_text(make_station):
    page = stranger(make_station(station_name="<b>East</b>")).get("/sign-in")
    assert "&lt;b&gt;East" in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["sized", "chunked"])
def test_a_body_over_the_limit_is_refused(station, wrap):
    body = wrap(b" " * (MAX_BODY_BYTES + 1))
    assert with_token(station).post("/api/v1/tokens", content=body).status_code == 413


def test_the_body_of_one_who_may_not_write_is_never_read(make_station):
    station = make_station(sections_enabled=True)
    read = []

    def body():
        read.append(True)
        yield b"{"

    for client, status in ((stranger(station), 401), (with_token(station, read_only=True), 403)):
        for path, kind in {
            "tokens": "application/json",
            "sections/trays": "multipart/form-data; boundary=b",
        }.items():
            answer = client.post(f"/api/v1/{path}", content=body(), headers={"Content-Type": kind})
            assert answer.status_code == status
    assert read == []


def test_the_demo_answers_only_to_this_machines_own_names(station):
    app = create_app(station, open_to_all=True)
    assert TestClient(app, base_url="http://localhost").get("/api/v1/plants").status_code == 200
    assert TestClient(app, base_url="http://other.test").get("/api/v1/plants").status_code == 400
