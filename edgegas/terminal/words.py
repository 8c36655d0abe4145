"""Events in plain words."""

from collections.abc import Sequence
from datetime import datetime

from edgegas.events import Drift, Event, ModelSwapped, Rezero, State, Verdict

_REASONS = {
    "settling": "waiting for a steady reading",
    "onset_missed": "it began before the readings did; re-zero if the air is clean",
    "slow_rise": "the level has crept up with no onset; re-zero if the air is clean",
    "unusual": "it has risen beyond what is usual",
    "raised_baseline": "the level has stayed up; a re-zero may be due, if the air is clean",
    "unstable": "the reading swings or jumps about; check the wiring",
    "new_onset": "a new exposure, before the last had cleared",
    "unfamiliar": "unlike anything in training",
    "ambiguous": "too close to call",
    "another_day": "the model knows one sitting, of another day; a second sitting cures that",
    "too_short": "too short to tell",
    "changing": "the name kept changing",
    "gap": "readings are missing",
    "railed": "the reading is at the end of its range",
    "out_of_range": "the reading is far from any clean air in training; check the heater",
    "stuck": "the reading does not change",
    "restart": "the board restarted",
    "too_slow": "the board samples too slowly for the model",
    "scan_timing": "the heater scans come faster or slower than in training",
    "other_profile": "the heater's profile is not the one in training",
    "heater_cycle": "the reading repeats like a cycled heater's, which the model was not taught",
    "silent": "the board sends nothing",
    "garbled": "no readings in what the board sends",
}
_NO_AMOUNT = {
    "too_weak": "weaker than it was calibrated for",
    "too_strong": "stronger than it was calibrated for",
    "unlike_calibration": "it came otherwise than in calibration",
    "drifted": "the sensor has drifted since calibration",
}
_NO_REZERO = {
    "not_settled": "there are no settled readings. Wait until the curve has been flat for a minute",
    "gas_named": "the sensor is smelling a gas, which would go unnoticed from then on",
    "no_clean_label": "train this model with --clean-label first",
    "none_in_force": "no re-zero is in force",
}
AS_USUAL = "as usual"
REZERO_ENDED = "The re-zero has ended, since this model has learned newer clean air."
NO_NAMES = "This model was no better than chance in training, so it gives no names."
ONE_SITTING = (
    "This model knows one sitting. On another day it gives only candidates, until it has "
    "recognised clean air. A second sitting cures that."
)
_BATCH_DUE = "if these were gases that it knows, record a new batch and run `edgegas update`"


def printable(text: str) -> str:
    """Labels and file names cannot move the cursor or forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def explain(reason: str) -> str:
    return _REASONS.get(reason, reason)


def gas_words(gas: str, as_gas: bool) -> str:
    return f"as {gas}" if as_gas else gas


def either(labels: Sequence[str]) -> str:
    *others, last = labels
    return f"{', '.join(others)} or {last}" if others else last


def guess_words(verdict: Verdict) -> str:
    """For a verdict that has candidates and no name. A lone label would pass for a name."""
    labels = either(verdict.candidates)
    if verdict.grade is not None:
        labels = " to ".join(sorted(verdict.candidates, key=list(verdict.probabilities).index))
    if verdict.reason == "unfamiliar":
        return f"not recognised; most like {labels}"
    is_between = verdict.reason == "ambiguous" and len(verdict.candidates) > 1
    return f"{labels}?" if is_between else f"not sure; most like {labels}"


def rezero_sentence(answer: Rezero) -> str:
    if answer.reason:
        return (
            f"{'Nothing undone' if answer.undo else 'Not re-zeroed'}: {_NO_REZERO[answer.reason]}."
        )
    return "The re-zero is undone." if answer.undo else "Re-zeroed: this air counts as clean."


def zeroing_sentence(utc_s: float | None, size: float) -> str:
    when = f" on {datetime.fromtimestamp(utc_s):%Y-%m-%d at %H:%M}" if utc_s else ""
    return f"Re-zeroed{when}, by up to {size:.0%}."


def how_much(verdict: Verdict) -> str | None:
    """The amount, or why a calibrated gas has none."""
    if amount := verdict.amount:
        return (
            f"about {amount.value:,.10g} {amount.unit} ({amount.low:,.10g} to {amount.high:,.10g})"
        )
    why = _NO_AMOUNT.get(verdict.amount_reason or "")
    return why and f"no amount ({why})"


def describe(event: Event, watches: bool = False) -> str:
    """A model that `watches` knows only usual air, which need not be clean."""
    match event:
        case State(state="clean_air") if watches:
            return AS_USUAL
        case State(state=state, reason=reason, channel=channel):
            why = f" ({explain(reason)})" if reason and reason != state else ""
            where = f" on {printable(channel)}" if channel else ""
            return state.replace("_", " ") + where + why
        case Verdict(gas=None, final=True, candidates=[_, *_], reason=reason):
            why = "" if reason == "unfamiliar" else f" ({_REASONS[reason or 'ambiguous']})"
            return printable(f"no gas named: {guess_words(event)}{why}")
        case Verdict(gas=None, reason=reason, final=final):
            return (
                f"{'no gas named' if final else 'not sure yet'} ({_REASONS[reason or 'ambiguous']})"
            )
        case Verdict(gas=str(gas), final=final):
            sureness = f" ({event.probabilities[gas]:.0%})" if len(event.probabilities) > 1 else ""
            amount = f", {words}" if (words := how_much(event)) else ""
            name = gas_words(gas, event.as_gas)
            return printable(f"{'' if final else 'so far: '}{name}{sureness}{amount}")
        case Rezero(done=done, undo=undo):
            return f"{'undo of the ' if undo else ''}re-zero {'done' if done else 'refused'}"
        case Drift(drift=drift, batch_due=due):
            return f"drift {drift:.0%}" + (f": {_BATCH_DUE}" if due else "")
        case ModelSwapped(batches=batches):
            return f"new model in use (batches: {batches})"
    return event.event
