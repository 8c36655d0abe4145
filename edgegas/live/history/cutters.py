"""Cuts the live loop's messages into clips, for the history and for `--log`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgegas.events import Rezero, State, Verdict
from edgegas.live.history.clip import Clip
from edgegas.live.messages import Message
from edgegas.live.status import Status
from edgegas.samples.about import Alarm
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Block
from edgegas.samples.trace import Trace
from edgegas.samples.writing import csv_header
from edgegas.signal.settings import SignalSettings

_LEAD_IN_S = 30.0
_LEAD_IN_SETTLINGS = 4
"""An exposure needs this much clean air before it."""
_AFTER_VERDICT_S = 2.0
_SAMPLES_AFTER_VERDICT = 3
"""Played again, an exposure's onset may be found a little later."""
_PATIENCE_S = 3.0
"""How long an exposure waits for the frames after its verdict, if they do not come."""
_SHORTEST_STRETCH_S = 10.0
"""Names that change sooner share a clip, which spares the list and an SD card."""
_LONGEST_STRETCH_S = 300.0
_LONGEST_STRETCH_WINDOWS = 8
_LONGEST_ALARM_S = 3600.0
"""One alarm is one question for a person, unless it goes on for longer than this."""
_MOST_STRETCH_VALUES = 500_000
_NO_NAME: dict[str, Any] = {"gas": None, "reason": None}
_CHANGING: dict[str, Any] = {"gas": None, "reason": "changing"}


class Cutter:
    """It cuts as the model in use frames its windows."""

    def __init__(self) -> None:
        self.exposures, self.stretches = Exposures(), Stretches()

    def take(self, message: Message) -> list[Clip]:
        if (card := message.status.model_card) and card.signal.has_onsets:
            return self.stretches.flush() + self.exposures.take(message)
        return self.exposures.flush() + self.stretches.take(message)

    def flush(self) -> list[Clip]:
        return self.exposures.flush() + self.stretches.flush()


@dataclass(frozen=True)
class _Ended:
    verdict: Verdict
    signal: SignalSettings
    utc_s: float
    run: str

    @property
    def end_s(self) -> float:
        after_s = max(_AFTER_VERDICT_S, _SAMPLES_AFTER_VERDICT / self.signal.samples_per_s)
        return self.verdict.time_s + after_s


class Exposures:
    """One clip for each final verdict."""

    def __init__(self) -> None:
        self._trace = Trace(0)
        self._ended: _Ended | None = None
        self._earlier_end_s = -np.inf

    @property
    def is_waiting(self) -> bool:
        """A verdict has come, and its clip is still to."""
        return self._ended is not None

    def take(self, message: Message) -> list[Clip]:
        content, signal, ended = message.content, message.status.card.signal, self._ended
        utc_s = message.utc.timestamp()
        if isinstance(content, Verdict) and content.final:
            clips = self.flush()
            self._ended = _Ended(content, signal, utc_s, message.status.run)
            return clips
        if isinstance(content, Block) and content.times_s is not None:
            pauses_s = signal.window * (signal.longest_pause_s or 0)
            self._trace.seconds = signal.window_s + 2 * _lead_in_s(signal) + pauses_s
            self._trace.add(content.whole)
            if ended and content.times_s[-1] >= ended.end_s:
                return self.flush()
        return self.flush() if ended and utc_s > ended.utc_s + _PATIENCE_S else []

    def flush(self) -> list[Clip]:
        ended, self._ended = self._ended, None
        if ended is None:
            return []
        verdict, onset_s = ended.verdict, ended.verdict.onset_s or 0
        # A lead-in that held the last exposure's onset would teach that gas under this label.
        first_s = max(onset_s - _lead_in_s(ended.signal), min(self._earlier_end_s, onset_s))
        if verdict.reason != "too_short":  # which no update would learn from
            self._earlier_end_s = verdict.time_s
        times_s, values = self._trace.since(first_s)
        utc_s = ended.utc_s + times_s - verdict.time_s
        clip = Clip(csv_header(self._trace.channels), utc_s, times_s, values, verdict.to_dict())
        clip = replace(clip, run=ended.run).only(times_s < ended.end_s)
        return [clip] if len(clip) else []


def _lead_in_s(signal: SignalSettings) -> float:
    return max(_LEAD_IN_S, _LEAD_IN_SETTLINGS * signal.settle_s)


def _gist(name: dict[str, Any]) -> tuple[str | None, str | None]:
    return name["gas"], name["gas"] or next(iter(name.get("candidates", ())), None)


class Stretches:
    """One clip for each name or first candidate of a continuous model, of up to some minutes.

    With no model, it only cuts the time into such lengths.
    """

    def __init__(self) -> None:
        self._parts: list[Clip] = []
        self._size = 0
        self._name = _NO_NAME
        self._alarm: Alarm | None = None
        self._is_mixed = False
        self._channels: Channels | None = None
        self._header = ""
        self._status = Status()  # as it was at the latest frame

    def take(self, message: Message) -> list[Clip]:
        content, status = message.content, message.status
        clips = []
        match content:
            case Block():
                return self._add(content.whole, message)
            case Verdict() if status.verdict:
                if self._alarm is None:
                    clips = self._rename(content.to_dict(), content.time_s, status.card.signal)
                elif content.gas or not self._name["gas"]:  # a name outlasts the alarm's fading
                    self._name = content.to_dict()
                self._alarm = status.memory.alarm or self._alarm
            case State(state="clean_air"):
                name = {**_NO_NAME, "gas": status.card.clean_label}
                clips, self._alarm = self._rename(name, content.time_s, status.card.signal), None
            case State() if content.state != "exposed":
                clips, self._name, self._alarm = self.flush(), _NO_NAME, None
            case Rezero(done=True):  # a recording counts from one clean air
                clips, self._alarm = self.flush(), None
        return clips

    def flush(self) -> list[Clip]:
        return self._cut_at(np.inf)

    def so_far(self) -> Clip | None:
        """The clip that is still open."""
        if not self._parts:
            return None
        name, zeroing = _CHANGING if self._is_mixed else self._name, self._status.zeroing
        air = zeroing.air if zeroing else None
        clip = Clip.joined(self._parts)
        return replace(clip, verdict=name, air=air, run=self._status.run, alarm=self._alarm)

    def _add(self, block: Block, message: Message) -> list[Clip]:
        assert block.times_s is not None
        clips, card = [], message.status.model_card
        if block.channels != self._channels:
            clips = self.flush()
            self._channels, self._header = block.channels, csv_header(block.channels)
        if self._parts:
            age_s = block.times_s[0] - self._parts[0].times_s[0]
            windows_s = _LONGEST_STRETCH_WINDOWS * card.signal.window_s if card else 0
            longest_s = max(_LONGEST_ALARM_S if self._alarm else _LONGEST_STRETCH_S, windows_s)
            is_full = age_s >= (_SHORTEST_STRETCH_S if self._is_mixed else longest_s)
            if is_full or self._size > _MOST_STRETCH_VALUES:
                clips = self.flush()
        arrivals = np.full(len(block.times_s), message.utc.timestamp())
        self._parts.append(Clip(self._header, arrivals, block.times_s, block.with_ambient))
        self._size += self._parts[-1].values.size
        self._status = message.status
        return clips

    def _rename(self, name: dict[str, Any], time_s: float, signal: SignalSettings) -> list[Clip]:
        clips = []
        if _gist(name) != _gist(self._name) and self._parts:
            times_s = Clip.joined(self._parts).times_s
            # The window that gave the new name belongs to the new clip.
            began_s = time_s - signal.window_s if signal.rate_hz else times_s[-signal.window :][0]
            if began_s - times_s[0] >= _SHORTEST_STRETCH_S:
                clips = self._cut_at(began_s)
            elif began_s > times_s[0] and any(_gist(self._name)):
                self._is_mixed = True
        self._name = name
        return clips

    def _cut_at(self, time_s: float) -> list[Clip]:
        if not (clip := self.so_far()):
            return []
        rest = clip.only(clip.times_s > time_s)
        self._parts = [replace(rest, alarm=None)] if len(rest) else []
        self._size = rest.values.size
        self._is_mixed = False
        return [clip.only(clip.times_s <= time_s)]
