"""One notification through Apprise, in a process of its own.

An address holds its secret, and Apprise and its libraries quote addresses when they fail. So
nothing leaves that process but words that are written here.
"""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from logging.handlers import BufferingHandler


@dataclass(frozen=True)
class Notification:
    title: str
    body: str
    tone: str = "info"


def send(address: str, notification: Notification | None) -> Iterator[str | None]:
    """Yields why it failed, or None. Without a notification, it only reads the address."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    said = BufferingHandler(capacity=1000)
    logging.basicConfig(handlers=[said], level=logging.WARNING)
    import apprise

    asset = apprise.AppriseAsset(
        app_id="Rosette", app_desc="Rosette", image_url_mask="", image_url_logo="", async_mode=False
    )
    service = apprise.Apprise.instantiate(address, asset)
    if service is None:
        yield "Apprise cannot read it; compare it with that service's form in Apprise's manual"
    elif notification is None or apprise.Apprise(service, asset).notify(
        notification.body, notification.title, notification.tone, apprise.NotifyFormat.TEXT
    ):
        yield None
    elif status := re.search(r"error=([1-5]\d\d)\b", " ".join(r.getMessage() for r in said.buffer)):
        yield f"the service answered with status {status[1]}"
    else:
        yield "the service could not be reached, or refused it"
