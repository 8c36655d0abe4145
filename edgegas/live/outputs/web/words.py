"""The device's state, and a clip's verdict, as the page says them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from edgegas.events import Amount, Verdict
from edgegas.live.history.labeller import is_cut_off
from edgegas.live.status import Status
from edgegas.project.inventory import Inventory, Item
from edgegas.samples.about import About, Alarm
from edgegas.signal.conditions import SLOW_RISE
from edgegas.terminal.words import ONE_SITTING, either, explain, guess_words, how_much

Tone = Literal["clean", "named", "gas", "guess", "doubt", "waiting", "fault"]

_ONE_GAS = "The model knows no other gas, so this may be another."
_REZERO = " If the air is clean and the curve is flat, re-zero."
_NO_NAME: dict[str | None, str] = {
    "unfamiliar": "This is only a guess, and it may be a smell that was never taught.",
    "ambiguous": "This is only a guess, since it is too close to call.",
    "another_day": ONE_SITTING,
}
_NO_GRADE = _NO_NAME | {
    "unfamiliar": "This is less sure than usual, since the piece is unlike those in training.",
    "ambiguous": "It lies between these two grades.",
}
_RECOVERY_S = 300
"""A sensor takes minutes to shed a smell, and a re-zero before then would take that for clean."""


@dataclass(frozen=True)
class Headline:
    tone: Tone
    title: str
    detail: str
    amount: str | None = None


_AS_USUAL = Headline("clean", "As usual", "Nothing has risen beyond what is usual here.")


def headline(status: Status) -> Headline:
    """Only a final verdict puts a gas's name in the title."""
    state, verdict = status.state, status.verdict
    why = sentence(explain(state.reason)) if state.reason else ""
    if status.model_card is None and status.readings:
        return Headline("waiting", "No model yet", "")
    if status.model_card is None and status.table:
        return Headline("waiting", "No readings", "Check the board, and its columns under Teach.")
    match state.state:
        case "disconnected":
            return Headline("fault", "No board", "Nothing is being measured. Check its cable.")
        case "fault":
            where = f" This is on {state.channel}." if state.channel else ""
            return Headline(
                "fault", "Sensor fault", f"{why}{where} No gas can be seen until this ends."
            )
        case "warming_up":
            return Headline("waiting", "Warming up", "Waiting for a steady reading.")
        case "clean_air" if status.card.watch:
            return _AS_USUAL
        case "clean_air":
            return Headline("clean", "Clean air", "The sensor smells no gas.")
    if verdict and verdict.final and verdict.gas is not None:
        if verdict.onset_s is None:
            return _named(verdict, "The sensor smells this now.")
        is_fading = state.state == "recovering"
        detail = "The gas is fading." if is_fading else "The sensor is still responding."
        return _named(verdict, detail)
    if status.card.watch and (alarm := status.memory.alarm):
        return _unusual(alarm, verdict.candidates if verdict else ())
    has_crept = state.reason == SLOW_RISE.reason
    if verdict and verdict.final and (verdict.grade is not None or not has_crept):
        unnamed = _unnamed(verdict, status.card.clean_label)
        if unnamed.tone != "doubt":
            return unnamed
        has_lasted = status.resting_s >= _RECOVERY_S
        advice = _REZERO if has_lasted else " The sensor may still be recovering."
        return replace(unnamed, detail=unnamed.detail + advice)
    is_pending = verdict and not verdict.final
    if (state.reason in (None, "new_onset") and state.state == "exposed") or is_pending:
        leaning = (
            f" So far it leans to {status.leaning}, which is no verdict."
            if status.leaning and not status.card.knows_one_gas
            else ""
        )
        return Headline("gas", "Identifying a gas…", f"The verdict is still to come.{leaning}")
    return Headline("gas", "Not clean air", why or "The sensor is recovering.")


def clip_headline(about: About | None, known: Inventory) -> Headline | None:
    """What the device said of a recording. None for one that a person chose."""
    if about is None or (told := about.verdict) is None:
        return None
    gas, amount = told["gas"], told.get("amount")
    if gas is None and known.card and is_cut_off(about, known.card.signal):
        return Headline("gas", "Not identified", "It was cut off before its end.")
    if gas is None and about.alarm:
        return _unusual(about.alarm, about.candidates)
    if gas is None and about.candidates:
        verdict = Verdict(
            0, None, True, None, told["reason"], told["probabilities"], grade=about.grade
        )
        return _unnamed(replace(verdict, candidates=about.candidates), known.clean_label)
    if gas is None:
        detail = sentence(explain(told["reason"] or "the model gave no verdict"))
        return (
            Headline("gas", "Not identified", detail)
            if told["reason"]
            else Headline("waiting", "No verdict", detail)
        )
    shares = told.get("probabilities", {})
    verdict = Verdict(
        0, None, True, gas, None, shares, amount and Amount(**amount), told.get("amount_reason")
    )
    detail = f"Its probability was {shares[gas]:.0%}." if len(shares) > 1 else ""
    if gas == known.clean_label:
        return _AS_USUAL if known.choices.watch else Headline("clean", gas, detail)
    return _named(replace(verdict, as_gas=told.get("as_gas", False)), detail)


def standing_words(item: Item) -> str:
    """Whether the model has learned a labelled recording, or why not."""
    if item.looks_like:
        return f"The model has learned it, but it looks like {item.looks_like}. Is its label right?"
    match item.standing:
        case "learned":
            return "The model has learned it."
        case "new":
            return "It is not learned yet."
        case "changed" if item.detail:
            return f"The model learned it as {item.detail}. Learn puts that right."
        case "changed":
            return "The model does not say what it learned it as, so Learn takes it again."
        case "retired":
            return f"It is no longer in the model, which has enough newer {item.label}."
        case "unused":
            return "It could not be learned from: it holds no clear response or no whole window."
    return sentence(item.detail or "")


def _unnamed(verdict: Verdict, clean_label: str | None) -> Headline:
    """Its tone is never that of a name, and is not that of gas while clean air is the likeliest."""
    may_be_clean = verdict.leans_to(clean_label)
    if not verdict.candidates:
        title = "Not identified" if may_be_clean else "Gas, not identified"
        return Headline(
            "doubt" if may_be_clean else "gas",
            title,
            sentence(explain(verdict.reason or "ambiguous")),
        )
    title = guess_words(verdict)
    if not title.endswith("?"):  # such a one begins with a label, which keeps its own capitals
        title = title[0].upper() + title[1:]
    detail = (_NO_NAME if verdict.grade is None else _NO_GRADE)[verdict.reason]
    return Headline("doubt" if may_be_clean else "guess", title, detail)


def _unusual(alarm: Alarm, candidates: Sequence[str]) -> Headline:
    is_sudden = alarm.reason == "unusual"
    detail = (
        f"The readings moved by a factor of {math.exp(alarm.peak):.1f} against "
        f"{'their last half hour' if is_sudden else 'usual air, slowly enough to be a leak'}."
    )
    guess = f" It is most like {either(candidates)}, which is only a guess." if candidates else ""
    return Headline("gas", "Unusual air", detail + guess)


def _named(verdict: Verdict, detail: str) -> Headline:
    title = verdict.gas or ""
    if verdict.as_gas:
        title, detail = f"Reads as {title}", f"{detail} {_ONE_GAS}".strip()
    return Headline("named", title, detail, amount_words(verdict))


def amount_words(verdict: Verdict) -> str | None:
    words = how_much(verdict)
    if words is None:
        return None
    unbroken = words.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
    return unbroken[0].upper() + unbroken[1:]


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
