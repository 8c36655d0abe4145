"""The time that a device has watched, and that a person can vouch for as usual air."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Self

from edgegas.model.watch import DAY_S, duration_words
from edgegas.project.inventory import Inventory
from edgegas.samples.about import About

_FIRST_MODEL_S = 3600
_LEAD_UP_S = {"unusual": 1800, "slow_rise": DAY_S / 2}
"""Before an alarm, the air was already on its way there. Were that learned as usual, each Learn
would let a leak go further."""
_LONGEST_RECORDING_S = 4 * 3600
_MOST_FRAMES = 100_000
"""Clips are joined up to these lengths. A person can then discard a part of a day."""


@dataclass(frozen=True)
class Watched:
    runs: list[list[Path]]
    """Clips that follow each other, oldest first. Each run becomes one recording."""
    seconds: float
    unanswered: int
    """How many alarms among them are left out."""
    known: Inventory

    @classmethod
    def of(cls, abouts: Mapping[Path, About], recent: Path, known: Inventory) -> Self:
        """Takes the history, newest first, and the folder of its clips that have no label."""
        cut = _since_the_last_rezero(
            {path: about for path, about in abouts.items() if about.verdict}
        )
        labelled = [(i.label, i.contents.about) for i in known.items if i.contents.about]
        barred_s = 0.0  # how much more of the time before an alarm is left out
        is_answered: dict[tuple[str, float], bool] = defaultdict(bool)  # by alarm
        usual = set()
        for path, about in cut.items():
            labels = {label for label, other in labelled if about.overlaps(other)}
            is_barred, barred_s = barred_s > 0, barred_s - (about.to_s - about.from_s)
            if alarm := about.alarm:
                is_answered[about.run, alarm.reference] |= bool(labels)
                if labels != {known.clean_label}:
                    barred_s = max(barred_s, _LEAD_UP_S[alarm.reason])
            if path.parent == recent and is_usual(about, known) and not (labels or is_barred):
                usual.add(path)
        seconds = sum(cut[path].to_s - cut[path].from_s for path in usual)
        return cls(list(_runs(cut, usual)), seconds, list(is_answered.values()).count(False), known)

    @property
    def obstacle(self) -> str | None:
        """Why a first model cannot be learned yet."""
        known = self.known
        labelled_s = sum(i.contents.duration_s for i in known.items if i.label == known.clean_label)
        missing_s = _FIRST_MODEL_S - self.seconds - labelled_s
        if known.card or missing_s <= 0:
            return None
        return (
            "Leave it where it is to watch, and go about your day. It can learn after an hour, "
            f"which is in about {duration_words(max(missing_s, 120))}."
        )

    @property
    def is_due(self) -> bool:
        """It offers to learn at first, and then after each day."""
        return self.seconds >= DAY_S if self.known.card else not self.obstacle

    @property
    def words(self) -> str:
        if self.obstacle or not self.runs:
            return self.obstacle or "There is no newly watched time to learn."
        words = (
            f"It has watched for {duration_words(self.seconds)}, which Learn takes as usual air."
        )
        if self.unanswered:
            alarms = (
                "1 alarm that has"
                if self.unanswered == 1
                else f"{self.unanswered} alarms that have"
            )
            words += f" That leaves out {alarms} no answer."
        return words


def is_usual(about: About, known: Inventory) -> bool:
    """Whether the device cut it, and had nothing to say against its air."""
    told = about.verdict
    return bool(
        told and not (about.alarm or told["reason"]) and about.gas in (None, known.clean_label)
    )


def _since_the_last_rezero(cut: Mapping[Path, About]) -> dict[Path, About]:
    """Or its undoing. Earlier air may be of another place, or was wrongly taken for usual."""
    air = next((about.air for about in cut.values()), None)
    return dict(takewhile(lambda each: each[1].air == air and not each[1].is_undone, cut.items()))


def _runs(cut: Mapping[Path, About], usual: set[Path]) -> Iterator[list[Path]]:
    run: list[Path] = []
    for path in reversed(list(cut)):
        if run and not (path in usual and _continues([cut[each] for each in run], cut[path])):
            yield run
            run = []
        run += [path] if path in usual else []
    if run:
        yield run


def _continues(run: list[About], about: About) -> bool:
    is_next = about.run == run[0].run and about.from_s >= run[-1].to_s
    has_room = about.frames + sum(each.frames for each in run) <= _MOST_FRAMES
    return is_next and has_room and about.to_s - run[0].from_s <= _LONGEST_RECORDING_S
