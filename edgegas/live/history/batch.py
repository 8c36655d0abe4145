"""The next batch: the labelled clips that the model in use has not learned."""

import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import IO, Literal

from edgegas.errors import EdgegasError
from edgegas.live.history.archive import Archive
from edgegas.live.history.clip import Clip
from edgegas.model.card import Card, lesson
from edgegas.reading import quantities
from edgegas.samples.labels import folder_name, folder_name_fault, label_key
from edgegas.samples.quantity import AMOUNTS_FILE, Quantity, is_air, is_same_unit
from edgegas.samples.writing import AMOUNTS_HEADER, amounts_row

Standing = Literal["open", "learned", "learned_otherwise", "unused", "unfit", "cut_off", "outdated"]

_WANTED_EXPOSURES = 3
"""Of each gas. After a sensor is replaced, three do nearly as well as a dozen."""
_WANTED_S = 120.0
_WANTED_WINDOWS = 6
"""Of each smell that stays: both of these, so that some can be held out."""
_SAME_AIR_S = 86_400
_CLIPS_SEARCHED = 1000


@dataclass(frozen=True)
class Tally:
    """In exposures, or in seconds of a smell that stays."""

    label: str
    has: float
    wants: float
    is_new: bool
    unit: str | None
    """Of its amounts."""


class NextBatch:
    def __init__(self, archive: Archive, card: Card) -> None:
        """A model keeps its recordings' fingerprints, so a restore puts its batch back here."""
        self._archive = archive
        self.card = card
        self._taught = {
            mark: taught
            for batch in card.batches
            for mark, taught in zip_longest(batch.fingerprints, batch.lessons)
        }
        self._unused = {mark for batch in card.batches for mark in batch.unused}
        self.labelled = archive.labelled()
        self.clips = [clip for clip in self.labelled if self.standing(clip) == "open"]

    def standing(self, clip: Clip) -> Standing:
        if clip.summary.fingerprint in self._unused:
            return "unused"
        if clip.summary.fingerprint in self._taught:
            return "learned_otherwise" if self.other_lesson(clip) else "learned"
        if not clip.summary.fits(self.card):
            return "unfit"
        if clip.summary.is_cut_off(self.card):
            return "cut_off"
        # A model that is trained anew may be for another sensor.
        return "open" if clip.lineage in (None, self.card.lineage) else "outdated"

    def other_lesson(self, clip: Clip) -> str | None:
        """What the model learned it as, if its label was changed while another was in use."""
        taught = self._taught.get(clip.summary.fingerprint)
        is_same = label_key(taught or "") == label_key(lesson(clip.label or "", clip.amount))
        return None if is_same or clip.label is None else taught

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys([*self.card.labels, *(c.label for c in self.clips if c.label)]))

    def tallies(self) -> list[Tally]:
        signal = self.card.signal
        is_timed = signal.framing == "continuous"
        window_s = signal.window_s if signal.rate_hz else 0  # a model that counts has no clock
        wants = max(_WANTED_S, _WANTED_WINDOWS * window_s) if is_timed else _WANTED_EXPOSURES
        return [
            Tally(
                label,
                sum(
                    c.summary.duration_s if is_timed else 1 for c in self.clips if c.label == label
                ),
                wants,
                label not in self.card.labels,
                self._unit_of(label),
            )
            for label in self.labels
        ]

    def checked(
        self, label: str, amount: str, unit: str, number: int | None = None
    ) -> tuple[str, Quantity | None]:
        """From what a person typed, for the clip of this number or for a new one."""
        label = self._checked_name(label)
        text = quantities.with_unit(amount, unit.strip())
        if not text:
            return label, None
        if unit.strip() and not is_same_unit(quantities.split(text)[1], unit):
            raise EdgegasError(f"{amount!r} is not a number; write one such as 50 or 2.5.")
        value, unit = quantities.parse(text, quantities.decimal_mark([text], may_be_a_comma=True))
        if value == 0 and label == self.card.clean_label:
            return label, None
        usual_unit = self._unit_of(label, but=number)
        quantity = Quantity.checked(value, unit or usual_unit or "")
        if usual_unit and not is_same_unit(quantity.unit, usual_unit):
            raise EdgegasError(f"The other amounts of {label} are in {usual_unit}; use that unit.")
        return label, Quantity(value, usual_unit or quantity.unit)

    def _checked_name(self, typed: str) -> str:
        card = self.card
        if known := {label_key(each): each for each in card.labels}.get(label_key(typed)):
            return known
        name = unicodedata.normalize("NFC", typed).strip()
        if fault := folder_name_fault(name):
            raise EdgegasError(fault)
        if is_air(name) and card.clean_label:
            raise EdgegasError(
                f"This model's name for clean air is “{card.clean_label}”; choose that."
            )
        if is_air(name) and card.signal.has_onsets:
            raise EdgegasError("Clean air is no gas to learn; leave this exposure without a label.")
        return name

    def write(self, folder: Path) -> dict[str, int]:
        """Returns the number of the clip that each recording's name stands for."""
        numbers = {}
        for name, text in self._files():
            if Path(name).stem.isdecimal():
                numbers[name] = int(Path(name).stem)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        return numbers

    def write_zip(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in self._files():
                archive.writestr(name, text)

    def _files(self) -> Iterator[tuple[str, str]]:
        """A data set as `update` reads it."""
        if not self.clips:
            raise EdgegasError("Nothing is labelled yet; label some recordings in the history.")
        table = ""
        for clip in [*self.clips, *self._clean_air()]:
            day = datetime.fromtimestamp(clip.summary.began_utc_s).date()
            sitting = f"{day}/" if self.card.signal.framing == "continuous" else ""
            name = f"{folder_name(clip.label or '')}/{sitting}{clip.number:06}.csv"
            table += amounts_row(name, clip.amount) if clip.amount else ""
            yield name, self._archive.frames(clip.number).as_csv()
        if table:
            yield AMOUNTS_FILE, AMOUNTS_HEADER + table

    def _clean_air(self) -> list[Clip]:
        """A smell that stays is learned against the clean air of its time, which a re-zero or
        drift may have moved. Unless some is labelled, it is the nearest that the device named.
        """
        card, newest = self.card, self.clips[0]
        if not (card.label_levels and card.clean_label):
            return []
        if any(clip.label == card.clean_label for clip in self.clips):
            return []
        around = self._archive.nearest(newest.number, _CLIPS_SEARCHED)
        around.sort(key=lambda clip: _apart_s(clip, newest))
        nearest = next(filter(self._is_clean_air, around), None)
        if nearest is None or _apart_s(nearest, newest) > _SAME_AIR_S:
            raise EdgegasError(
                "The device has not recognised clean air within a day of these recordings; "
                f"label a stretch of {card.clean_label} too."
            )
        return [replace(nearest, label=card.clean_label)]

    def _is_clean_air(self, clip: Clip) -> bool:
        """A person's label for any of the same time outweighs the device's name."""
        summary, signal = clip.summary, self.card.signal
        is_named = (summary.verdict or {}).get("gas") == self.card.clean_label
        if not (is_named and summary.fits(self.card)):
            return False
        is_contested = any(_apart_s(clip, labelled) < 0 for labelled in self.clips)
        return not is_contested and len(self._archive.frames(clip.number)) >= signal.window

    def _unit_of(self, label: str, but: int | None = None) -> str | None:
        typed = (
            c.amount.unit for c in self.clips if c.amount and c.label == label and c.number != but
        )
        return self.card.amount_units.get(label) or next(typed, None)


def _apart_s(one: Clip, other: Clip) -> float:
    """Less than 0 if they overlap."""
    a, b = one.summary, other.summary
    return max(a.began_utc_s - b.ended_utc_s, b.began_utc_s - a.ended_utc_s)
