"""Which certificate the service shows, and keeping its own one current."""

import fcntl
import re
import socket
import ssl
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from ipaddress import ip_address
from pathlib import Path

from edge_app import isolation
from edge_app.errors import SettingsError
from edge_app.settings.schema import Settings
from edge_app.store.columns import utc_now
from edge_app.store.folder import TLS_NAME
from edge_app.store.locks import lock

# Each holds its key too.
AUTHORITY_NAME, CERTIFICATE_NAME = "authority.pem", "station.pem"

_TIMEOUT_S = 120
_SIOCGIFADDR = 0x8915


@dataclass(frozen=True)
class Certificate:
    """`fingerprint` is the SHA-256 that a browser shows."""

    names: frozenset[str]
    valid_from: datetime
    renew_at: datetime
    fingerprint: str
    authority_pem: str

    def serves(self, names: Collection[str]) -> bool:
        return self.names >= set(names) and self.valid_from <= utc_now() < self.renew_at


class Tls:
    """Raises SettingsError or StoreError."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.own: Certificate | None = None
        if settings.tls_certificate:
            self.context = _context(settings.tls_certificate, settings.tls_key)
        else:
            self.renew()

    def renew(self) -> None:
        """Does nothing while the certificate is good, or is the grower's own."""
        settings = self._settings
        path = settings.data_dir / TLS_NAME / CERTIFICATE_NAME
        is_good = self.own and self.own.serves(_own_names(settings)) and path.exists()
        if not (settings.tls_certificate or is_good):
            self.own = own_certificate(settings)
            self.context = _context(path, None)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host)
        return (getattr(address, "ipv4_mapped", None) or address).is_loopback
    return host == "localhost"


def speaks_tls(settings: Settings, host: str) -> bool:
    return bool(settings.tls_certificate) or (settings.https and not is_loopback(host))


def own_certificate(settings: Settings) -> Certificate:
    """Made in a process of its own, which keeps the library out of the idle service."""
    with lock(settings.data_dir / "tls.lock", "the certificate is being renewed", _TIMEOUT_S):
        work = partial(_ensure, settings.data_dir / TLS_NAME, _own_names(settings))
        return isolation.first(work, _TIMEOUT_S)


def _ensure(folder: Path, names: set[str]) -> Iterator[Certificate]:
    from edge_app.station.care.certificates import ensure_certificate

    yield ensure_certificate(folder, names)


def _own_names(settings: Settings) -> set[str]:
    """IPv6 addresses change too often to be named, unless the service is bound to one."""
    host = socket.gethostname().lower()
    short = host.partition(".")[0]
    names = {host, short, f"{short}.local", "localhost", "127.0.0.1", "::1", settings.host.lower()}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asking:
        for _, card in socket.if_nameindex():
            with suppress(OSError):
                answer = fcntl.ioctl(asking, _SIOCGIFADDR, struct.pack("256s", card.encode()))
                names.add(socket.inet_ntoa(answer[20:24]))
    return {name for name in names - {"0.0.0.0", "::"} if re.fullmatch(r"[a-z0-9._:-]+", name)}


def _context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        is_content = isinstance(error, ssl.SSLError)
        reason = "they are not a matching, unencrypted PEM pair" if is_content else error.strerror
        raise SettingsError(f"cannot use tls_certificate and tls_key: {reason}") from error
    return context
