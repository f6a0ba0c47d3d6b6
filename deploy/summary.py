"""What the installer says at the end: where the station answers, and when it captures."""

import socket
import sys

from edge_app.settings import Settings, load_settings


def urls(settings: Settings, own_addresses: list[str]) -> list[str]:
    hosts = [settings.host]
    if settings.host in ("0.0.0.0", "::"):
        name = socket.gethostname().partition(".")[0]
        hosts = [f"{name}.local", *(address for address in own_addresses if ":" not in address)]
    scheme = "https" if settings.tls_certificate else "http"
    bracketed = (f"[{host}]" if ":" in host else host for host in hosts)
    return [f"{scheme}://{host}:{settings.port}" for host in bracketed]


def main() -> None:
    settings = load_settings()
    for camera in settings.serials:
        which = f", with {camera}" if settings.cameras else ""
        print(f"Captures:  {settings.schedule_of(camera).in_words()} ({settings.zone}){which}")
    print(f"Address:   {' or '.join(urls(settings, sys.argv[1:]))}")


if __name__ == "__main__":
    main()
