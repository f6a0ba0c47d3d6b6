"""What the installer says at the end: when the station captures, and where it answers."""

import socket
import sys

from edge_app.hub.hub import hub_folder
from edge_app.settings.loading import load_settings
from edge_app.settings.schema import Settings
from edge_app.station.care.tls import own_certificate, speaks_tls


def urls(settings: Settings, own_addresses: list[str]) -> list[str]:
    hosts = [settings.host]
    if settings.host in ("0.0.0.0", "::"):
        name = socket.gethostname().partition(".")[0]
        hosts = [f"{name}.local", *(address for address in own_addresses if ":" not in address)]
    scheme = "https" if speaks_tls(settings, settings.host) else "http"
    bracketed = (f"[{host}]" if ":" in host else host for host in hosts)
    return [f"{scheme}://{host}:{settings.port}" for host in bracketed]


def main() -> None:
    settings = load_settings()
    service, *addresses = sys.argv[1:]
    if is_hub := service == "rosette-hub":
        settings = settings.model_copy(update={"data_dir": hub_folder(settings)})
    for camera in () if is_hub else settings.serials:
        which = f", with {camera}" if settings.cameras else ""
        print(f"Captures:  {settings.schedule_of(camera).in_words()} ({settings.zone}){which}")
    print(f"Address:   {' or '.join(urls(settings, addresses))}")
    if speaks_tls(settings, settings.host) and not settings.tls_certificate:
        print("           A browser warns once. Go on if it shows this SHA-256 fingerprint:")
        print(f"           {own_certificate(settings).fingerprint}")


if __name__ == "__main__":
    main()
