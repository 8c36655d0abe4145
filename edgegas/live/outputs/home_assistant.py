"""What Home Assistant needs in order to discover a device over MQTT."""

import hashlib
import math
import re
from collections.abc import Iterator
from typing import Any, get_args

from edgegas.events import StateName, Verdict
from edgegas.live.status import Status
from edgegas.model.card import Card
from edgegas.samples import units
from edgegas.samples.writing import AMBIENT_MARK
from edgegas.terminal.words import AS_USUAL, guess_words

_CLEAN_AIR, UNIDENTIFIED = "clean air", "unidentified"
PRESS = "PRESS"
_TAKEN = {_CLEAN_AIR, AS_USUAL, UNIDENTIFIED, "none", "unknown", "unavailable", ""}
_AMBIENT = (
    (r"(temp\w*|t) (\w+ )*(f|degf|\w*fahrenheit)|tempf", "temperature", "°F"),
    (r"(temp\w*|t) (\w+ )*(k|kelvin)", "temperature", "K"),
    (r"\w*temp\w*|tmp|t|degc|\w*cel[cs]ius", "temperature", "°C"),
    (r"abs\w*|ah", None, None),
    (r"\w*(humid|feucht)\w*|hum|humi|humd|rh", "humidity", "%"),
    (r"hpa|hectopascals?|mbar", "atmospheric_pressure", "hPa"),
    (r"kpa", "atmospheric_pressure", "kPa"),
    (r"pa|pascals?", "atmospheric_pressure", "Pa"),
)
"""Words in a channel's name, with its device class and unit. The first that fit decide."""
_EXPIRES_AFTER_S = 60
_LONGEST_TEXT = 240
"""Home Assistant allows 255 characters."""


def option_for(label: str) -> str:
    """Home Assistant gives some states a meaning of its own, and limits their length."""
    text = label.strip()[:_LONGEST_TEXT]
    return f"{text} (label)" if text.lower() in _TAKEN else text


def no_gas(card: Card) -> str:
    """A lived-in room is not clean."""
    return AS_USUAL if card.recipe.watch else _CLEAN_AIR


def discovery(device_id: str, card: Card) -> Iterator[tuple[str, dict[str, Any]]]:
    """Topics and payloads. Labels appear only as JSON data, never in a topic or a template."""
    labels, channels = card.labels, card.expected.channels
    measured = {"state_class": "measurement"}
    sensors: dict[str, dict[str, Any]] = {
        "gas": {
            **({"name": "Reads as"} if card.knows_one_gas else {}),
            "device_class": "enum",
            "options": [no_gas(card), UNIDENTIFIED, *map(option_for, labels)],
        },
        "candidates": {"name": "Most like"},
        "leaning": {"device_class": "enum", "options": list(map(option_for, labels))},
        "state": {"device_class": "enum", "options": list(get_args(StateName))},
        "confidence": {**measured, "unit_of_measurement": "%"},
        "drift": {**measured, "unit_of_measurement": "%", "entity_category": "diagnostic"},
    }
    if card.recipe.watch:
        sensors["state"] |= {
            "options": [name.replace("clean_air", "as_usual") for name in get_args(StateName)],
            "value_template": "{{ value_json.state | replace('clean_air', 'as_usual') }}",
        }
        del sensors["drift"]
    if card.grades:
        sensors["grade"] = {**measured, "suggested_display_precision": 1}
    for gas in card.calibrations:
        short = gas.strip()[:_LONGEST_TEXT]
        name = f"Amount as {short}" if card.knows_one_gas else f"{short} amount"
        sensors[_amount_key(gas)] = {
            **measured,
            "name": name,
            "unit_of_measurement": card.amount_units[gas],
        }
    for key, channel in zip(_reading_keys(len(channels.gas)), channels.gas, strict=True):
        unit = None if channel.unit == "adc" else units.symbol(channel.unit)
        title = {"name": channel.name[:_LONGEST_TEXT]} if len(channels.gas) > 1 else {}
        sensors[key] = {**measured, **title, **({"unit_of_measurement": unit} if unit else {})}
    for number, channel in enumerate(channels.ambient, 1):
        title = {"name": channel.name[:_LONGEST_TEXT]}
        sensors[f"ambient_{number}"] = {**measured, **title, **_ambient_kind(channel.name)}

    def entity(name: str) -> dict[str, Any]:
        return {
            "name": name.capitalize(),
            "unique_id": f"{device_id}_{name}",
            "availability_topic": f"edgegas/{device_id}/availability",
            "device": {"identifiers": [device_id], "name": device_id, "model": "edgegas"},
        }

    for name, details in sensors.items():
        reading = {
            "state_topic": f"edgegas/{device_id}/status",
            "value_template": f"{{{{ value_json.{name} }}}}",
            "expire_after": _EXPIRES_AFTER_S,
        }
        yield f"homeassistant/sensor/{device_id}/{name}/config", entity(name) | reading | details
    if card.clean_levels is not None:
        button = {
            "name": "Re-zero",
            "command_topic": f"edgegas/{device_id}/rezero",
            "payload_press": PRESS,
        }
        yield f"homeassistant/button/{device_id}/rezero/config", entity("rezero") | button


def values(status: Status) -> dict[str, Any]:
    """The status topic's payload, with a key for each sensor."""
    state, verdict = status.state.state, status.verdict
    amounts: dict[str, float | None] = dict.fromkeys(map(_amount_key, status.card.calibrations))
    gas = confidence = None  # a sensor that is not working must not read as clean air
    if verdict and verdict.final and verdict.gas is not None:
        gas = option_for(verdict.gas)
        confidence = round(100 * verdict.probabilities[verdict.gas])
        if verdict.amount:
            amounts[_amount_key(verdict.gas)] = verdict.amount.value
    elif state in ("exposed", "recovering"):
        gas = UNIDENTIFIED
    elif state == "clean_air":
        gas = no_gas(status.card)
    channels = status.card.expected.channels
    readings = dict.fromkeys(_reading_keys(len(channels.gas)), math.nan)
    readings |= zip(list(readings), status.readings or (), strict=False)
    ambient = {_bare(name): value for name, value in status.ambient.items()}
    for number, channel in enumerate(channels.ambient, 1):
        readings[f"ambient_{number}"] = ambient.get(_bare(channel.name), math.nan)
    return {
        "gas": gas,
        "candidates": _guess(verdict),
        "leaning": option_for(status.leaning) if status.leaning else None,
        "state": state,
        "confidence": confidence,
        **({"grade": verdict and verdict.grade} if status.card.grades else {}),
        **amounts,
        **{key: value if math.isfinite(value) else None for key, value in readings.items()},
        "drift": round(100 * status.drift.drift) if status.drift else None,
    }


def _guess(verdict: Verdict | None) -> str | None:
    """Only a name is ever a label by itself, so an automation cannot take a guess for one."""
    if not (verdict and verdict.final and verdict.candidates):
        return None
    return option_for(verdict.gas or guess_words(verdict))


def _ambient_kind(name: str) -> dict[str, str]:
    """Sensors' libraries agree on °C and %, but give a pressure in any unit."""
    words = " ".join(units.words(name))
    for pattern, device_class, unit in _AMBIENT:
        if re.search(rf"\b({pattern})\b", words):
            kind = {"device_class": device_class, "unit_of_measurement": unit}
            return {key: value for key, value in kind.items() if value}
    return {}


def _amount_key(gas: str) -> str:
    """Each gas has a history of its own, which must stay with it when other gases are added."""
    return "amount_" + hashlib.sha256(gas.encode()).hexdigest()[:8]


def _reading_keys(count: int) -> list[str]:
    """Numbers and not names, since a key goes into a topic and a template."""
    return ["reading", *(f"reading_{number}" for number in range(2, count + 1))]


def _bare(name: str) -> str:
    return name.removeprefix(AMBIENT_MARK)
