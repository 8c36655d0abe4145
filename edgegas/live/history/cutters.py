"""Cuts the live loop's messages into clips."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgegas.events import State, Verdict
from edgegas.live.excerpt import AFTER_VERDICT_S, excerpt, trace_s
from edgegas.live.history.clip import Frames
from edgegas.live.messages import Message
from edgegas.samples.frames import Block
from edgegas.samples.trace import Trace
from edgegas.signal.settings import SignalSettings

_PATIENCE_S = 3.0
"""How long an exposure waits for the frames after its verdict, if they do not come."""
_SAMPLES_AFTER_VERDICT = 3
_SHORTEST_STRETCH_S = 10.0
"""Names that change sooner share a clip, which spares the list and an SD card."""
_LONGEST_STRETCH_S = 300.0
_LONGEST_STRETCH_WINDOWS = 8
_MOST_STRETCH_VALUES = 500_000
_NO_NAME: dict[str, Any] = {"gas": None, "reason": None}
_CHANGING: dict[str, Any] = {"gas": None, "reason": "changing"}


Cut = tuple[Frames, dict[str, Any]]
"""A clip's frames, and its verdict as an event, or as much of one as a stretch has."""


@dataclass(frozen=True)
class _Ended:
    verdict: Verdict
    signal: SignalSettings
    utc_s: float

    @property
    def after_s(self) -> float:
        return max(AFTER_VERDICT_S, _SAMPLES_AFTER_VERDICT / self.signal.samples_per_s)


class Exposures:
    """One clip for each final verdict."""

    def __init__(self) -> None:
        self._trace = Trace(0)
        self._ended: _Ended | None = None
        self._earlier_end_s = -np.inf

    def take(self, message: Message) -> list[Cut]:
        content, signal, ended = message.content, message.status.card.signal, self._ended
        utc_s = message.utc.timestamp()
        if isinstance(content, Verdict) and content.final:
            cuts = self.flush()
            self._ended = _Ended(content, signal, utc_s)
            return cuts
        if isinstance(content, Block) and content.times_s is not None:
            self._trace.seconds = trace_s(signal)
            self._trace.add(content)
            if ended and content.times_s[-1] >= ended.verdict.time_s + ended.after_s:
                return self.flush()
        return self.flush() if ended and utc_s > ended.utc_s + _PATIENCE_S else []

    def flush(self) -> list[Cut]:
        ended, self._ended = self._ended, None
        if ended is None:
            return []
        verdict = ended.verdict
        times_s, values = excerpt(self._trace, verdict, ended.signal, ended.after_s)
        frames = Frames(
            ended.utc_s + times_s - verdict.time_s, times_s, values, self._trace.channels
        )
        # A lead-in that held the last exposure's onset would teach that gas under this label.
        frames = frames.only(times_s >= min(self._earlier_end_s, verdict.onset_s or 0))
        if verdict.reason != "too_short":  # which no update would learn from
            self._earlier_end_s = verdict.time_s
        return [(frames, verdict.to_dict())] if len(frames) else []


class Stretches:
    """One clip for each name that a continuous model gives, of up to some minutes."""

    def __init__(self) -> None:
        self._parts: list[Frames] = []
        self._size = 0
        self._name = _NO_NAME
        self._is_mixed = False

    def take(self, message: Message) -> list[Cut]:
        content, card = message.content, message.status.card
        if isinstance(content, Block):
            return self._add(content, message.utc.timestamp(), card.signal)
        if isinstance(content, Verdict) and message.status.verdict:
            return self._rename(content.to_dict(), content.time_s, card.signal)
        if isinstance(content, State) and content.state == "clean_air":
            return self._rename({**_NO_NAME, "gas": card.clean_label}, content.time_s, card.signal)
        if isinstance(content, State) and content.state != "exposed":
            cuts, self._name = self.flush(), _NO_NAME
            return cuts
        return []

    def flush(self) -> list[Cut]:
        return self._cut_at(np.inf)

    def so_far(self) -> Cut | None:
        """The clip that is still open."""
        name = _CHANGING if self._is_mixed else self._name
        return (Frames.joined(self._parts), name) if self._parts else None

    def _add(self, block: Block, utc_s: float, signal: SignalSettings) -> list[Cut]:
        assert block.times_s is not None
        cuts = []
        if self._parts:
            age_s = block.times_s[0] - self._parts[0].times_s[0]
            longest_s = max(_LONGEST_STRETCH_S, _LONGEST_STRETCH_WINDOWS * signal.window_s)
            is_full = age_s >= (_SHORTEST_STRETCH_S if self._is_mixed else longest_s)
            if (
                is_full
                or self._size > _MOST_STRETCH_VALUES
                or block.channels != self._parts[0].channels
            ):
                cuts = self.flush()
        arrivals = np.full(len(block.times_s), utc_s)
        self._parts.append(Frames(arrivals, block.times_s, block.with_ambient, block.channels))
        self._size += self._parts[-1].values.size
        return cuts

    def _rename(self, name: dict[str, Any], time_s: float, signal: SignalSettings) -> list[Cut]:
        cuts = []
        if name["gas"] != self._name["gas"] and self._parts:
            times_s = Frames.joined(self._parts).times_s
            # The window that gave the new name belongs to the new clip.
            began_s = time_s - signal.window_s if signal.rate_hz else times_s[-signal.window :][0]
            if began_s - times_s[0] >= _SHORTEST_STRETCH_S:
                cuts = self._cut_at(began_s)
            elif began_s > times_s[0] and self._name["gas"]:
                self._is_mixed = True
        self._name = name
        return cuts

    def _cut_at(self, time_s: float) -> list[Cut]:
        if not (so_far := self.so_far()):
            return []
        frames, name = so_far
        rest = frames.only(frames.times_s > time_s)
        self._parts = [rest] if len(rest) else []
        self._size = rest.values.size
        self._is_mixed = False
        return [(frames.only(frames.times_s <= time_s), name)]
