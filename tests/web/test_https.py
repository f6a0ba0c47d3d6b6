"""HTTPS beyond loopback, with the certificate that the station makes."""

import hashlib
import socket
import ssl
from datetime import timedelta

import httpx2
import pytest
import time_machine
from fastapi.testclient import TestClient

from edge_app.station.care.certificates import ensure_certificate
from edge_app.store.columns import utc_now
from edge_app.web.app import create_app
from edge_app.web.https import RequireHttps
from tests.support.service import Service
from tests.support.web import PASSWORD, new_token, set_password

ON_THE_NETWORK = "http://192.0.2.7:8000"


def test_a_station_on_the_network_shows_a_certificate_that_its_authority_signed(tmp_path, rosette):
    with Service(tmp_path, host="0.0.0.0") as service:
        printed, port = rosette("certificate"), httpx2.URL(service.url).port
        trust = ssl.create_default_context(cadata=printed.out)
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        name = f"{socket.gethostname().partition('.')[0]}.local"
        # A connection that says nothing holds up no other.
        with socket.create_connection(("127.0.0.1", port)):
            plain = socket.create_connection(("127.0.0.1", port))
            with trust.wrap_socket(plain, server_hostname=name) as secured:
                shown = hashlib.sha256(secured.getpeercert(True)).digest().hex(":").upper()
        with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            service.client.get(f"https://127.0.0.1:{port}/healthz")
        with httpx2.Client(verify=trust, trust_env=False, headers=service.client.headers) as client:
            assert client.post(f"https://127.0.0.1:{port}/api/v1/captures").status_code == 201
        assert service.client.get("/api/v1/plants").status_code == 200
    assert shown in printed.err
    assert shown in service.log
    assert "PRIVATE" not in printed.out
    assert "Traceback" not in service.log
    assert {path.stat().st_mode & 0o77 for path in (service.data_dir / "tls").iterdir()} == {0}


@pytest.fixture
def plain(station):
    app = RequireHttps(create_app(station), plain_on_loopback=True)
    return TestClient(app, base_url=ON_THE_NETWORK, follow_redirects=False)


def test_a_browser_is_sent_on_and_a_program_is_told(plain, station):
    answer = plain.get("/crops?a=1")
    assert answer.headers["location"] == "https://192.0.2.7:8000/crops?a=1"
    token = {"Authorization": f"Bearer {new_token(station)}"}
    for answer in (plain.get("/api/v1/plants", headers=token), plain.post("/sign-in")):
        assert answer.status_code == 400
        assert "use https://192.0.2.7:8000" in answer.json()["detail"]


def test_a_reverse_proxy_on_another_machine_goes_on_working(plain, station):
    set_password(station)
    proxied = {"X-Forwarded-Proto": "https"}
    answer = plain.post("/sign-in", data={"password": PASSWORD}, headers=proxied)
    assert (answer.status_code, "Secure" in answer.headers["set-cookie"]) == (303, True)


@pytest.mark.parametrize(
    ("days", "names", "renewed"),
    [(700, {"a"}, False), (790, {"a"}, True), (-30, {"a"}, True), (0, {"a", "192.0.2.8"}, True)],
)
def test_it_is_renewed_under_the_same_authority(tmp_path, days, names, renewed):
    first = ensure_certificate(tmp_path, {"a", "192.0.2.7"})
    with time_machine.travel(utc_now() + timedelta(days)):
        second = ensure_certificate(tmp_path, names)
        assert second.serves(names)
    assert (second.fingerprint != first.fingerprint) == renewed
    assert second.authority_pem == first.authority_pem


def test_a_damaged_certificate_is_made_again(tmp_path):
    first = ensure_certificate(tmp_path, {"a"})
    (tmp_path / "station.pem").write_bytes(b"")
    assert ensure_certificate(tmp_path, {"a"}).authority_pem == first.authority_pem
