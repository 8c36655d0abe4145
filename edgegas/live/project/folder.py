"""A project's folder: an ordinary data set, with its model beside it and the rest out of sight."""

import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import IO

import msgspec

from edgegas.atomic import rename, write_atomically
from edgegas.errors import EdgegasError
from edgegas.live.saved import PROJECT_STATE
from edgegas.recording.cues import Guide
from edgegas.recording.draft import SET_ASIDE, prepare
from edgegas.recording.jars import JarRecorder
from edgegas.recording.recorder import Recorder
from edgegas.recording.takes import (
    USUAL_EXPOSURES,
    USUAL_STAYS,
    Timing,
    remaining_stays,
    remaining_takes,
    takes_in,
)
from edgegas.samples.channels import Channels
from edgegas.samples.heater import Heater
from edgegas.samples.labels import MOST_LABELS, folder_name_fault, label_key
from edgegas.samples.quantity import is_air
from edgegas.samples.units import without_brackets

_CLEAN_LABEL = "air"
_SHORTEST_S, _LONGEST_S = 5, 7200
_ENOUGH_DAYS = 3
"""With fewer, a model of smells that stay cannot learn how days differ."""
_FEWEST_TAKES = 2
"""Of each label: one to learn from, and one to score."""


@dataclass(frozen=True)
class Plan:
    stays: bool
    """Otherwise the smells come in puffs."""
    labels: tuple[str, ...]
    seconds: float
    """Of each puff, or in each jar."""
    heater: Heater | None = None
    channels: tuple[str, ...] = ()
    """These two are of the sensor that made the recordings."""

    @property
    def clean_label(self) -> str | None:
        return next(filter(is_air, self.labels), None)

    def checked(self) -> "Plan":
        """From what a person typed. Clean air is a label of smells that stay, and not of puffs."""
        if not _SHORTEST_S <= self.seconds <= _LONGEST_S:
            raise EdgegasError("A take lasts for between 5 seconds and 2 hours.")
        labels = [label.strip() for label in self.labels if label.strip()]
        for label in labels:
            if fault := folder_name_fault(label):
                raise EdgegasError(fault)
            if "," in label:
                raise EdgegasError("A name cannot hold a comma.")
            if label_key(label).startswith(ProjectFolder.MODEL):
                raise EdgegasError(f"The name “{label}” is the model's; choose another.")
        if len(set(map(label_key, labels))) < len(labels):
            raise EdgegasError("Name each smell once.")
        gases = [label for label in labels if not is_air(label)]
        if self.stays:
            gases.insert(0, next(filter(is_air, labels), _CLEAN_LABEL))
        if len(gases) < 2:
            wanted = "one smell" if self.stays else "two gases"
            raise EdgegasError(f"Name at least {wanted}, besides clean air.")
        if len(gases) > MOST_LABELS:
            raise EdgegasError(f"A model can have up to {MOST_LABELS} names.")
        return replace(self, labels=tuple(gases))


@dataclass(frozen=True)
class Tally:
    label: str
    has: int
    wants: int
    """Puffs, or today's stays."""
    days: int
    in_all: int


class ProjectFolder:
    MODEL = "model.onnx"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / self.MODEL
        self.own = path / PROJECT_STATE
        """For all that is no recording. Training ignores a hidden folder."""
        self.report = self.own / "report.html"
        self._plan_file = self.own / "project.json"
        self.plan: Plan | None = None
        with suppress(OSError, ValueError):  # the page then asks for it again
            self.plan = msgspec.json.decode(self._plan_file.read_bytes(), type=Plan)

    def create(self) -> None:
        prepare(self.path)
        self.own.mkdir(mode=0o700, exist_ok=True)

    @property
    def heater(self) -> Heater | None:
        """That of its recordings."""
        return self.plan.heater if self.plan else None

    @property
    def labels(self) -> list[str]:
        """Those that have recordings."""
        return sorted(f.name for f in self.path.glob("[!.]*/") if self._recordings(f.name))

    def set_plan(self, typed: Plan) -> None:
        channels = self.plan.channels if self.plan else ()
        plan = replace(typed.checked(), heater=self.heater, channels=channels)
        recorded = self.labels
        if self.plan and recorded and plan.stays != self.plan.stays:
            raise EdgegasError("Puffs and smells that stay cannot share a project; start another.")
        spellings = {label_key(label): label for label in recorded}
        self._keep(replace(plan, labels=tuple(spellings.get(label_key(n), n) for n in plan.labels)))

    def set_sensor(self, now: Channels) -> None:
        """Takes of other channels or another heater could not be trained on together."""
        plan, names = self._planned(), tuple(map(without_brackets, now.names))
        if self.labels and plan.heater and now.heater and now.heater != plan.heater:
            raise EdgegasError(
                f"The recordings were made with the heater on {plan.heater}; set the sensor so "
                "again, or start another project."
            )
        # A model chooses the channels, and may have left out one that does not work.
        if self.labels and plan.channels not in ((), names) and not self.model.exists():
            raise EdgegasError(
                f"The recordings have {', '.join(plan.channels)}, and the sensor now gives "
                f"{', '.join(names)}; start it as before, or start another project."
            )
        self._keep(replace(plan, heater=now.heater or plan.heater, channels=names))

    def _keep(self, plan: Plan) -> None:
        write_atomically(self._plan_file, msgspec.json.encode(plan))
        self.plan = plan

    def tallies(self) -> list[Tally]:
        plan = self.plan
        if plan is None:
            return []
        tallies, wants = [], USUAL_STAYS if plan.stays else USUAL_EXPOSURES
        for label in plan.labels:
            files = self._recordings(label)
            has = len(takes_in(self.path / label / _today())) if plan.stays else len(files)
            days = len({file.parent for file in files})
            tallies.append(Tally(label, has, wants, days, len(files)))
        return tallies

    def still_wanted(self) -> str:
        plan, tallies = self._planned(), self.tallies()
        if missing := sum(max(tally.wants - tally.has, 0) for tally in tallies):
            return f"{missing} more to record{' today' if plan.stays else ''}."
        days = _ENOUGH_DAYS - min(tally.days for tally in tallies)
        if plan.stays and days > 0:
            more = "one more day" if days == 1 else f"{days} more days"
            return f"Today is done. Come back on {more}, since a sensor reads otherwise each day."
        return "That is enough to train. More would make the model surer."

    def guide(self) -> Guide:
        """For what is still wanted or, if nothing is, for one more of each."""
        plan, tallies = self._planned(), self.tallies()
        repeats = max(tallies[0].wants, 1 + min(tally.has for tally in tallies))
        labels, timing = list(plan.labels), Timing(exposure_s=plan.seconds)
        if plan.stays:
            stays = remaining_stays(self.path, _today(), labels, repeats, plan.seconds, {})
            return JarRecorder(self.path, _today(), stays, prompts=True)
        takes = remaining_takes(self.path, labels, repeats, timing)
        return Recorder(self.path, takes, timing, prompts=True)

    def takes(self) -> list[tuple[str, float]]:
        """Newest first, by their paths within the folder, with when each was saved."""
        files = [file for label in self.labels for file in self._recordings(label)]
        dated = [(file.relative_to(self.path).as_posix(), file.stat().st_mtime) for file in files]
        return sorted(dated, key=lambda pair: (pair[1], pair[0]), reverse=True)

    def discard(self, name: str) -> None:
        """It is set aside, and not deleted."""
        if name not in dict(self.takes()):
            raise EdgegasError("There is no such recording.")
        aside = f"{name.partition('/')[0]}-{time.time_ns()}.csv"
        rename(self.path / name, self.path / SET_ASIDE / aside)

    def obstacle_to_training(self) -> str | None:
        few = [tally.label for tally in self.tallies() if tally.in_all < _FEWEST_TAKES]
        return f"Training needs {_FEWEST_TAKES} takes of {', '.join(few)}." if few else None

    def training_options(self) -> list[str]:
        plan = self._planned()
        left_out = [label for label in self.labels if label not in plan.labels]
        return [
            f"--framing={'continuous' if plan.stays else 'exposure'}",
            *([f"--clean-label={plan.clean_label}"] if plan.clean_label else []),
            *([f"--skip-labels={','.join(left_out)}"] if left_out else []),
        ]

    def write_zip(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, _ in self.takes():
                archive.write(self.path / name, f"recordings/{name}")

    def _recordings(self, label: str) -> list[Path]:
        folder = self.path / label
        return [file for own in (folder, *folder.glob("[!.]*/")) for file in takes_in(own)]

    def _planned(self) -> Plan:
        if self.plan is None:
            raise EdgegasError("Say first what the smells are.")
        return self.plan


def _today() -> str:
    return date.today().isoformat()
