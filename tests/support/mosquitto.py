"""A real Mosquitto on a loopback port, and a reader whose session outlasts its restarts."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.service import free_port, wait_for

PROGRAM = shutil.which("mosquitto", path=f"{os.environ.get('PATH')}:/usr/sbin")


class Mosquitto:
    """`port` is open to all. `guarded_port` is a second listener, set up by `guard`'s lines."""

    def __init__(self, folder, *options, guard=()):
        self.folder, self.port, self.guarded_port = Path(folder), free_port(), free_port()
        lines = [
            *("per_listener_settings true", f"user {getpass.getuser()}", "set_tcp_nodelay true"),
            *("persistence true", f"persistence_location {folder}/", *options),
            *(f"listener {self.port} 127.0.0.1", "allow_anonymous true"),
            *((f"listener {self.guarded_port} 127.0.0.1", *guard) if guard else ()),
        ]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self):
        log = self.folder / "mosquitto.log"
        with log.open("a") as output:
            command = [PROGRAM, "-c", self.folder / "mosquitto.conf"]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

        def listens():
            assert self.process.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True

        wait_for(listens)

    def stop(self, crash=False):
        """After a crash it has forgotten everything."""
        self.process.kill() if crash else self.process.terminate()
        self.process.wait()
        if crash:
            (self.folder / "mosquitto.db").unlink(missing_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)


class Reader:
    """Subscribes to everything, at QoS 1."""

    def __init__(self, broker, name="reader"):
        self.messages, self._subscribed = [], []
        self.client = client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.on_connect = self._subscribe
        client.on_subscribe = lambda *_: self._subscribed.append(True)
        client.on_message = self._note
        client.reconnect_delay_set(0.05, 0.2)
        client.connect("127.0.0.1", broker.port)

    def __enter__(self):
        self.client.loop_start()
        wait_for(lambda: self._subscribed)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, part):
        """The payloads on topics that hold this text, in order of arrival."""
        return [message.payload for message in list(self.messages) if part in message.topic]

    def once(self, part):
        """The same, without repeats."""
        return list({payload["id"]: payload for payload in self.on(part) if payload}.values())

    def _subscribe(self, client, _data, flags, *_):
        if not flags.session_present:
            client.subscribe("#", qos=1)

    def _note(self, _client, _data, message):
        text = message.payload.decode()
        payload = json.loads(text) if text.startswith("{") else text
        self.messages.append(SimpleNamespace(topic=message.topic, payload=payload, at=time.time()))
