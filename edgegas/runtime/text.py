"""Events as lines of text, for people and for programs."""

import json
import os
from typing import Any

from edgegas.events import Drift, Event, ModelSwapped, State, Verdict
from edgegas.runtime.messages import Letter, Note

_REASONS = {
    "settling": "waiting for a steady reading",
    "onset_missed": "it began before the readings did; re-zero if the air is clean",
    "new_onset": "a new exposure, before the last had cleared",
    "unfamiliar": "unlike anything in training",
    "ambiguous": "too close to call",
    "too_short": "too short to tell",
    "gap": "readings are missing",
    "railed": "the reading is at the end of its range",
    "out_of_range": "the reading is far from any clean air in training; check the heater",
    "stuck": "the reading does not change",
    "restart": "the board restarted",
    "silent": "the board sends nothing",
    "garbled": "no readings in what the board sends; check --baud",
}


def printable(text: str) -> str:
    """Labels and file names cannot move the cursor or forge a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def as_dict(event: Event, source: str) -> dict[str, Any]:
    return {"event": event.event, "source": source, **event.to_dict()}


def json_line(event: Event, source: str) -> str:
    return json.dumps(as_dict(event, source))


def describe(event: Event) -> str:
    match event:
        case State(state=state, reason=reason):
            why = f" ({_REASONS.get(reason, reason)})" if reason and reason != state else ""
            return state.replace("_", " ") + why
        case Verdict(gas=None, reason=reason, final=final):
            return (
                f"{'no gas named' if final else 'not sure yet'} ({_REASONS[reason or 'ambiguous']})"
            )
        case Verdict(gas=str(gas), final=final):
            return printable(f"{'' if final else 'so far: '}{gas} ({event.probabilities[gas]:.0%})")
        case Drift(drift=drift, batch_due=due):
            return f"drift {drift:.0%}" + (
                ": record a new batch, and run `edgegas update`" if due else ""
            )
        case ModelSwapped(batches=batches):
            return f"new model in use (batches: {batches})"
    return event.event


def plain_line(event: Event) -> str:
    return f"{event.time_s:9.1f} s  {describe(event)}"


def _write(descriptor: int, line: str) -> None:
    # Past Python's buffers, whose lock a stalled pipe would hold at exit.
    data = (line + "\n").encode(errors="replace")
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError as error:  # a full disk is outlasted, but `| head` means stop
        if isinstance(error, BrokenPipeError) and descriptor == 1:
            raise


class Lines:
    """Events on standard output."""

    wants: tuple[type, ...] = (Event,)

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def take(self, letter: Letter) -> None:
        event = letter.message
        assert isinstance(event, Event)
        _write(1, json_line(event, letter.source) if self._as_json else plain_line(event))

    def close(self) -> None:
        """Every line is already out."""


class Notes:
    """Notes on standard error."""

    wants: tuple[type, ...] = (Note,)

    def take(self, letter: Letter) -> None:
        assert isinstance(letter.message, Note)
        _write(2, printable(letter.message.text))

    def close(self) -> None:
        """Every line is already out."""
