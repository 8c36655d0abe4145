"""`--mqtt URL`: events and a status for Home Assistant."""

import json
import math
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from edgegas.events import Event
from edgegas.live.commands import AskRezero, Commands
from edgegas.live.messages import PASSING, Heartbeat, Message, Note, Over, TellNews
from edgegas.live.outputs import home_assistant
from edgegas.live.outputs.broker import Broker, why_unreachable
from edgegas.live.outputs.lines import as_dict
from edgegas.live.status import Status
from edgegas.model.card import Card

QUEUED_EVENTS = 1000
_EVENTS_IN_FLIGHT = 200
"""paho drops the newest when it is full, so it is given few, and the rest wait here."""
_STATUS_EVERY_S = 5.0
_KEEPALIVE_S = 30
_RECONNECT_S = (1, 30)
_CONNECTION = "broker"
"""The cause of each note on why it is not connected."""


class Publisher:
    wants: tuple[type, ...] = (Event, Heartbeat)

    def __init__(
        self, broker: Broker, device_id: str, card: Card, commands: Commands, tell: TellNews
    ) -> None:
        self._commands = commands
        self._id = device_id
        self._card = card
        self._tell_news = tell
        self._where = f"MQTT broker {broker.host}:{broker.port}"
        self._waiting: deque[str] = deque(maxlen=QUEUED_EVENTS)
        self._is_dropping = False
        self._status_s = -math.inf
        self._news = ""
        self._announced: set[str] = set()
        client = self._client = Client(CallbackAPIVersion.VERSION2, client_id=device_id)
        client.username_pw_set(broker.user, broker.password)
        if context := broker.tls_context():
            client.tls_set_context(context)
        client.will_set(self._topic("availability"), "offline", qos=1, retain=True)
        client.max_queued_messages_set(_EVENTS_IN_FLIGHT)
        client.reconnect_delay_set(*_RECONNECT_S)
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_home_assistant_status
        client.message_callback_add(self._topic("rezero"), self._on_press)
        client.connect_async(broker.host, broker.port, _KEEPALIVE_S)
        client.loop_start()

    def take(self, message: Message) -> None:
        status = message.status
        if status.card is not self._card:
            self._card = status.card
            self._announce()
        if isinstance(message.content, Event):
            self._queue(
                {
                    **as_dict(message.content, status.source, status.sensor),
                    "utc": message.utc.isoformat(),
                }
            )
        self._send_waiting()
        is_due = time.monotonic() - self._status_s >= _STATUS_EVERY_S
        if is_due or isinstance(message.content, Event):
            self._publish_status(status)

    def close(self) -> None:
        self._send_waiting()
        with suppress(RuntimeError, ValueError):  # not connected, or the queue is full
            goodbye = self._client.publish(
                self._topic("availability"), "offline", qos=1, retain=True
            )
            goodbye.wait_for_publish(1)
            if goodbye.is_published():  # otherwise the last will says it
                self._client.disconnect()

    def _topic(self, name: str) -> str:
        return f"edgegas/{self._id}/{name}"

    def _queue(self, event: dict[str, Any]) -> None:
        was_dropping = self._is_dropping
        self._is_dropping = len(self._waiting) == QUEUED_EVENTS
        self._waiting.append(json.dumps(event))
        if self._is_dropping and not was_dropping:
            text = f"{QUEUED_EVENTS:,} events wait for the {self._where}; the oldest are dropped."
            self._tell_news(Note(text))

    def _send_waiting(self) -> None:
        while self._waiting and self._client.is_connected():
            sent = self._client.publish(self._topic("event"), self._waiting[0], qos=1)
            if sent.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                return
            self._waiting.popleft()

    def _publish_status(self, status: Status) -> None:
        """A status is not kept for an absent broker, since only the newest matters."""
        if self._client.is_connected():
            self._client.publish(self._topic("status"), json.dumps(home_assistant.values(status)))
            self._status_s = time.monotonic()

    def _on_connect(self, client: Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._tell(f"refuses the connection ({reason})")
            return
        self._tell("is connected", PASSING)
        self._tell_news(Over(_CONNECTION))
        client.subscribe("homeassistant/status")
        client.subscribe(self._topic("rezero"))
        self._announce()

    def _on_connect_fail(self, *_: Any) -> None:
        self._tell(why_unreachable(sys.exception()))  # paho calls this as it handles the failure

    def _on_disconnect(self, _: Client, __: Any, ___: Any, reason: Any, ____: Any) -> None:
        if reason.is_failure and not self._news.startswith("refuses"):
            self._tell("has gone; events are queued")

    def _on_home_assistant_status(self, _: Client, __: Any, message: MQTTMessage) -> None:
        if message.payload == b"online":
            self._announce()

    def _on_press(self, _: Client, __: Any, message: MQTTMessage) -> None:
        """A retained press comes again at each connection, whatever the air is by then."""
        if message.payload == home_assistant.PRESS.encode() and not message.retain:
            self._commands.put(AskRezero())

    def _announce(self) -> None:
        sensors = dict(home_assistant.discovery(self._id, self._card))
        for topic, payload in sensors.items():
            self._client.publish(topic, json.dumps(payload), retain=True)
        for topic in self._announced - sensors.keys():  # of an earlier model
            self._client.publish(topic, retain=True)
        self._announced = set(sensors)
        self._client.publish(self._topic("availability"), "online", retain=True)
        self._status_s = -math.inf

    def _tell(self, news: str, cause: str = _CONNECTION) -> None:
        if news != self._news:
            self._tell_news(Note(f"{self._where} {news}.", cause))
        self._news = news
