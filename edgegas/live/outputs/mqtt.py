"""`--mqtt URL`: events and a status for Home Assistant."""

import json
import re
import time
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edgegas.errors import EdgegasError, UsageError
from edgegas.events import Event
from edgegas.live.messages import Heartbeat, Message, TellNote
from edgegas.live.outputs import home_assistant
from edgegas.live.outputs.broker import Broker
from edgegas.live.outputs.lines import as_dict
from edgegas.live.status import Status
from edgegas.model.card import Card

_QUEUED_EVENTS = 1000
_STATUS_EVERY_S = 5.0


class Publisher:
    wants: tuple[type, ...] = (Event, Heartbeat)

    def __init__(self, broker: Broker, device_id: str, card: Card, note: TellNote) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", device_id):
            raise UsageError("--device-id takes up to 64 letters, digits, _ and -.")
        self._id = device_id
        self._card = card
        self._note = note
        self._where = f"MQTT broker {broker.host}:{broker.port}"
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

    def take(self, message: Message) -> None:
        status = message.status
        if status.card is not self._card:
            self._card = status.card
            self._announce()
        if isinstance(message.content, Event):
            payload = {**as_dict(message.content, status.source), "utc": message.utc.isoformat()}
            self._client.publish(self._topic("event"), json.dumps(payload), qos=1)
        elif time.monotonic() - self._status_s < _STATUS_EVERY_S:
            return
        self._publish_status(status)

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

    def _publish_status(self, status: Status) -> None:
        self._status_s = time.monotonic()
        if self._client.is_connected() and not self._client.want_write():
            self._client.publish(self._topic("status"), json.dumps(home_assistant.values(status)))
        else:
            self._status_s -= _STATUS_EVERY_S  # only the newest matters: try at the next heartbeat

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
        for topic, payload in home_assistant.discovery(
            self._id, self._card.labels, self._card.expected.unit
        ):
            self._client.publish(topic, json.dumps(payload), retain=True)
        self._client.publish(self._topic("availability"), "online", retain=True)
        self._status_s = 0.0

    def _tell(self, news: str) -> None:
        if news != self._news:
            self._note(f"{self._where} {news}.")
        self._news = news
