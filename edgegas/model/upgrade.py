"""Older formats to the present one. Nothing else knows of them."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import msgspec
import numpy as np

from edgegas.arrays import Floats
from edgegas.model import codec
from edgegas.model.levels import label_levels
from edgegas.model.store import Store
from edgegas.samples.about import end_of
from edgegas.signal.exposure import mostly_recover
from edgegas.signal.rules import Rules
from edgegas.signal.ticks import usual_noise

Plain = dict[str, Any]
_CARD_FIELD = b"edgegas\x12"
"""The key, and the tag of the value that follows it."""
_STORE = re.compile(rb'\[\{"response".*\}\]', re.DOTALL)
_PAUSE_MARGIN = 3.5
"""In scans."""
_LONGEST_BURST = 25
"""In scans. Sleeps that were any rarer were not recognised."""
_CHANNEL_FIELDS = (
    "lowest",
    "highest",
    "stuck_samples",
    "linear_scale",
    "direction",
    "least_step",
    "ripple",
    "weak_response",
    "clean_ceiling",
    "clean_floor",
)


@dataclass(frozen=True)
class _KnownLevels:
    """By channel, the range of every label together."""

    lowest: tuple[float, ...]
    highest: tuple[float, ...]
    least_spread: float
    """The standard deviation of a window's levels."""

    def __call__(self, responses: Floats, references: Floats, novelty: Floats) -> Floats:
        is_within = ((self.lowest <= references) & (references <= self.highest)).all(axis=1)
        moves_enough = responses.std(axis=(1, 2)) >= self.least_spread
        return np.where(is_within & moves_enough, novelty, np.inf)


def kept_with_the_graph(card: Plain) -> Plain:
    """The fields that a new card must carry on for as long as the old graph is in use.

    Before format 3, a graph for smells that stay had only part of the test for strangers.
    """
    known = card.get("known_levels")
    if span := card.get("level_range"):
        known = {"lowest": span[:1], "highest": span[1:], "least_spread": card["least_spread"]}
    return {"known_levels": known} if known else {}


def whole_novelty(card: Plain) -> Callable[[Floats, Floats, Floats], Floats]:
    """From responses, references and the graph's novelty, the novelty that a model goes by."""
    if known := kept_with_the_graph(card).get("known_levels"):
        return codec.typed(known, _KnownLevels)
    return lambda responses, references, novelty: novelty


def find_parts(data: bytes, graph_end: int) -> tuple[int, int, int]:
    """Where the card begins, and the store begins and ends. Before format 3, no seal said so."""
    card = data.index(b'{"', data.rindex(_CARD_FIELD, 0, graph_end))
    store = _STORE.search(data, graph_end)
    return card, *(store.span() if store else (0, 0))


def upgrade(card: Plain, stored: Callable[[], list[Plain]]) -> None:
    """Changes a decoded card in place, and the store too if it asks for that."""
    if card["format_version"] == 1:
        _from_format_1(card, stored())
    if card["format_version"] <= 2:
        _from_format_2(card)
    if card["format_version"] <= 3:
        _from_format_3(card)


def _from_format_3(card: Plain) -> None:
    """It knew the day of only its newest clean air, from a folder's name that may be no date."""
    # Its limit on an amount's misfit was looser, and relied on a rule that has since been deleted.
    card["signal"].get("rules", {}).pop("unlike_from", None)
    day, label = card.pop("clean_air_date", None), card["clean_label"]
    ended_s = math.inf
    with suppress(ValueError):
        ended_s = end_of(date.fromisoformat(day or ""))
    for batch in card.get("batches", ()):
        if label in batch["counts"]:
            added_s = datetime.fromisoformat(batch["added"]).timestamp()
            batch["recorded_utc_s"] = {label: min(added_s, ended_s)}


def _from_format_2(card: Plain) -> None:
    for stage in card["stages"]:
        for family in stage["families"]:
            if family["kernel"] == "waves":
                family["kernel"] = "fourier"
    _learn_scan_timing(card["signal"])


def _learn_scan_timing(signal: Plain) -> None:
    """It kept only the rate of heater scans, and a pause that was their sleep and a margin."""
    rate_hz, pause_s = signal["rate_hz"], signal.get("longest_pause_s")
    if not (rate_hz and pause_s and all(c.get("may_be_pinned") for c in signal["channels"])):
        return
    scan_s = 1 / rate_hz
    sleep_s = pause_s - _PAUSE_MARGIN * scan_s
    if sleep_s < scan_s:
        signal["scans"] = {"shortest_s": scan_s, "cycle_s": [scan_s, scan_s]}
    else:  # the rate may then be a mean, which says nothing of one scan
        signal["scans"] = {
            "shortest_s": 0,
            "cycle_s": [sleep_s, sleep_s],
            "patience": _LONGEST_BURST,
        }


def _from_format_1(card: Plain, store: list[Plain]) -> None:
    """It had one channel."""
    signal = card["signal"]
    signal["channels"] = [{name: signal.pop(name) for name in _CHANNEL_FIELDS}]

    _upgrade_expected(card["expected"])
    for stage in card["stages"]:
        for family in stage["families"]:
            convolutions = family["convolutions"]
            family["kernel"] = "convolutions" if convolutions else "msdl"
            family["convolutions"] = [convolutions] if convolutions else []

    before_recovery, after_recovery = card.pop("least_probability")
    card["certainty"] = {
        "before_recovery": before_recovery,
        "after_recovery": after_recovery,
        "margin": card.pop("least_margin"),
    }
    for example in store:
        example["response"]["shape"].append(1)
        example["reference"] = [example.pop("baseline")]
    examples = codec.typed(store, Store)
    if signal["framing"] == "continuous":
        card["label_levels"] = msgspec.to_builtins(label_levels(examples, card["labels"]))
    else:
        _learn_from_store(signal["channels"][0], examples, signal["lead"])
        card["learned_recovery"] = mostly_recover([e.response for e in examples], Rules())


def _upgrade_expected(expected: Plain) -> None:
    """Format 1 knew the names of only the sensor's column and the clock's."""
    origin, unit = expected["origin"], expected.pop("unit")
    header, column = [""] * origin["of"], origin["number"] - 1
    header[column] = origin["name"] or ""
    time = origin["time"]
    counted = re.fullmatch(r"column (\d+)", time or "")
    expected["channels"] = {
        "gas": [{"name": origin["name"] or f"column {column + 1}", "unit": unit}]
    }
    expected["origin"] = {
        "header": header,
        "gas_columns": [column],
        "time_column": int(counted[1]) - 1 if counted else None,
        "had_choice": origin["choice"],
        "time": time,
        "time_unit": expected.pop("time_unit"),
        "layout": origin["layout"],
    }


def _learn_from_store(channel: Plain, store: Store, lead: int) -> None:
    """Format 1 kept neither the noise nor the newest clean air, but its windows show both."""
    channel["noise"] = usual_noise([example.response[:, 0] for example in store], lead)
    newest = max(example.batch for example in store)
    baselines = [example.reference[0] for example in store]
    newest_baselines = [example.reference[0] for example in store if example.batch == newest]
    channel["clean_levels"] = [min(newest_baselines), max(newest_baselines)]
    if channel["clean_ceiling"] is None:  # an update of signed readings erased both
        channel["clean_floor"] = min(baselines)
        channel["clean_ceiling"] = max(baselines) + channel["weak_response"] / 2
