"""`--mqtt URL`: events and a status for Home Assistant."""

import hashlib
import json
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edgegas.errors import EdgegasError, UsageError
from edgegas.events import Event, ModelSwapped
from edgegas.live.messages import Letter, Pulse, Summary
from edgegas.live.outputs import home_assistant
from edgegas.live.outputs.lines import as_dict

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_QUEUED_EVENTS = 1000
_STATUS_EVERY_S = 5.0


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    user: str | None
    password: str | None = field(repr=False)
    ca_file: Path | None

    @classmethod
    def at(cls, url: str, password: str | None, ca_file: Path | None) -> "Broker":
        """No message repeats the URL, in case it holds a password."""
        form = UsageError("--mqtt must look like mqtt://user@host:1883, or mqtts://… for TLS.")
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise form from None
        if parts.password is not None:
            raise UsageError(
                "Anyone on this machine can read a password in --mqtt; put it in a file, and give "
                "--mqtt-password-file."
            )
        if parts.scheme not in _PORTS or not parts.hostname:
            raise form
        tls, user = parts.scheme == "mqtts", unquote(parts.username) if parts.username else None
        if ca_file and not tls:
            raise UsageError("--mqtt-ca is for TLS: start the URL with mqtts://.")
        if password and not user:
            raise UsageError("An MQTT password needs a user: write mqtt://user@host.")
        return cls(parts.hostname, port or _PORTS[parts.scheme], tls, user, password, ca_file)


def default_device_id(port: str | None) -> str:
    """Pis share a host name, and cloned cards a machine id, but not their network hardware."""
    marks = [platform.node(), port or ""]
    for path in [
        Path("/etc/machine-id"),
        *sorted(Path("/sys/class/net").glob("*/device/net/*/address")),
    ]:
        with suppress(OSError):
            marks.append(path.read_text())
    return "edgegas-" + hashlib.sha256("\n".join(marks).encode()).hexdigest()[:8]


class Publisher:
    wants: tuple[type, ...] = (Event, Pulse)

    def __init__(
        self,
        broker: Broker,
        device_id: str,
        labels: tuple[str, ...],
        unit: str | None,
        note: Callable[[str], None],
    ) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", device_id):
            raise UsageError("--device-id takes up to 64 letters, digits, _ and -.")
        self._id, self._labels, self._unit, self._note = device_id, labels, unit, note
        self._where = f"MQTT broker {broker.host}:{broker.port}"
        self._summary = Summary()
        self._reading: float | None = None
        self._status_s = 0.0
        self._news = ""
        client = self._client = Client(CallbackAPIVersion.VERSION2, client_id=device_id)
        client.username_pw_set(broker.user, broker.password)
        if broker.tls:
            try:
                client.tls_set(str(broker.ca_file) if broker.ca_file else None)
            except OSError as error:
                raise EdgegasError(
                    f"{broker.ca_file}: it is not a readable certificate file."
                ) from error
        client.will_set(self._topic("availability"), "offline", qos=1, retain=True)
        client.max_queued_messages_set(_QUEUED_EVENTS)
        client.reconnect_delay_set(1, 30)
        client.on_connect = self._on_connect
        client.on_message = lambda _, __, message: (
            self._announce() if message.payload == b"online" else None
        )
        client.on_connect_fail = lambda *_: self._tell(
            "cannot be reached, or its certificate is not trusted"
        )
        client.on_disconnect = lambda _, __, ___, reason, ____: self._on_disconnect(reason)
        client.connect_async(broker.host, broker.port, keepalive=30)
        client.loop_start()

    def take(self, letter: Letter) -> None:
        message = letter.message
        if isinstance(message, Pulse):
            self._reading = message.reading
            if time.monotonic() - self._status_s < _STATUS_EVERY_S:
                return
        elif isinstance(message, Event):
            self._summary.take(message)
            if isinstance(message, ModelSwapped):
                self._labels = message.labels
                self._announce()
            payload = {**as_dict(message, letter.source), "utc": letter.utc.isoformat()}
            self._client.publish(self._topic("event"), json.dumps(payload), qos=1)
        self._publish_status()

    def close(self) -> None:
        with suppress(RuntimeError, ValueError):  # not connected, or the queue is full
            goodbye = self._client.publish(
                self._topic("availability"), "offline", qos=1, retain=True
            )
            goodbye.wait_for_publish(1)
            if goodbye.is_published():  # otherwise the last will says it
                self._client.disconnect()

    def _topic(self, name: str) -> str:
        return f"edgegas/{self._id}/{name}"

    def _publish_status(self) -> None:
        state, verdict, drift = (
            self._summary.state.state,
            self._summary.verdict,
            self._summary.drift,
        )
        gas = confidence = None  # a sensor that is not working must not read as clean air
        if verdict and verdict.gas is not None:
            gas, confidence = (
                home_assistant.option_for(verdict.gas),
                round(100 * verdict.probabilities[verdict.gas]),
            )
        elif state in ("exposed", "recovering"):
            gas = home_assistant.UNIDENTIFIED
        elif state == "clean_air":
            gas = home_assistant.NO_GAS
        status = {"gas": gas, "state": state, "confidence": confidence, "reading": self._reading}
        status["drift"] = round(100 * drift.drift) if drift else None
        self._status_s = time.monotonic()
        if self._client.is_connected() and not self._client.want_write():
            self._client.publish(self._topic("status"), json.dumps(status))
        else:
            self._status_s -= _STATUS_EVERY_S  # only the newest matters: try at the next pulse

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._tell(f"refuses the connection ({reason})")
            return
        self._tell("is connected")
        client.subscribe("homeassistant/status")
        self._announce()

    def _on_disconnect(self, reason: Any) -> None:
        if reason.is_failure and not self._news.startswith("refuses"):
            self._tell("has gone; events are queued")

    def _announce(self) -> None:
        for topic, payload in home_assistant.discovery(self._id, self._labels, self._unit):
            self._client.publish(topic, json.dumps(payload), retain=True)
        self._client.publish(self._topic("availability"), "online", retain=True)
        self._status_s = 0.0

    def _tell(self, news: str) -> None:
        if news != self._news:
            self._note(f"{self._where} {news}.")
        self._news = news
