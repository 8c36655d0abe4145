"""How a person does each thing, with a sensor, a device and a book of what they vouched for."""

import json
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from edgegas.model.file import ModelFile
from edgegas.reading.files import read_file
from edgegas.samples.frames import fingerprint_of
from journey import promises
from journey.bench import (
    AFTER_PUFF_S,
    AIR,
    GASES,
    PUFF_S,
    SETTLING_S,
    STAY_S,
    Bench,
    Nose,
    write_takes,
)
from journey.book import Book, Taught, Vouched
from journey.device import EDGEGAS, SOON_S, Device, RefusedError, eventually

RECOVERY_S = 600
_FIRST_GASES = GASES[:2]
_SCRATCH = tempfile.TemporaryDirectory(prefix="journeys-")


@cache
def _model_from_elsewhere(stays):
    folder = Path(_SCRATCH.name, f"elsewhere-{stays}")
    write_takes(folder / "data", stays, [AIR] * stays + list(_FIRST_GASES))
    options = ["--clean-label", AIR, "--window", "10"] if stays else ["--window", "50s"]
    command = [*EDGEGAS, "train", folder / "data", "-o", folder / "m.onnx", "--folds", "0"]
    subprocess.run([*command, *options], check=True, capture_output=True)
    return folder


class Person:
    def __init__(self, is_project, stays, share):
        self.is_project, self.stays = is_project, stays
        self.folder = Path(tempfile.mkdtemp(dir=_SCRATCH.name))
        self.book = Book({smell: smell for smell in (AIR, *GASES)})
        self.bench = Bench(self.folder / "port", Nose(stays, share))
        self.model, self.digest = self.folder / "nose" / "model.onnx", None
        what = ["--project", self.model.parent] if is_project else [self.model]
        self.device = Device([*what, "--port", self.bench.link], self.folder / "state")
        self.rezeros = []  # the air of each one that an undo can still reach
        self.answers = {}

    def begin(self):
        if not self.is_project:
            self.take_a_model_from_elsewhere()
        self.bench.plug_in()
        self.device.start()
        self.give(RECOVERY_S, AIR)  # a project's board runs for a while before its first model
        if self.is_project:
            seconds = STAY_S if self.stays else PUFF_S
            self.device.call("plan", stays=self.stays, labels=_FIRST_GASES, seconds=seconds)
            self.record(most=6)
            self.learn(insists=False)

    def leave(self):
        self.device.stop(is_kill=True)
        self.bench.unplug()
        shutil.rmtree(self.folder, ignore_errors=True)

    def ask_again(self):
        """The same readings must get the same probabilities, if all else is as it was."""
        if self.digest is None:
            return
        nose = Nose(self.stays, seed=7)
        parts = [(SETTLING_S, GASES[0])] if self.stays else [(60,), (PUFF_S, GASES[0]), (90,)]
        frames = np.vstack([nose.breathe(*part) for part in parts])
        today = self.bench.nose.levels(AIR) - nose.levels(AIR)
        self.replug(then_air_s=0)
        first = len(self.device.events)
        self.bench.send(frames[-STAY_S:] if self.stays else frames * np.exp(today))
        view = self.caught_up()
        finals = [event for event in self.device.events[first:] if event.get("final")]
        now = finals[-1]["probabilities"] if finals else None
        key = (self.digest, json.dumps(view["zeroing"]), self.stays or tuple(today.round(2)))
        then = self.answers.setdefault(key, now)
        is_same = now == then or np.allclose(list(now.values()), list(then.values()), atol=0.03)
        assert is_same, f"It gives the earlier answers again. They were {then}, and are {now}."
        self.replug()

    def take_a_model_from_elsewhere(self):
        folder, nose = _model_from_elsewhere(self.stays), self.bench.nose
        self.model.parent.mkdir()
        shutil.copy(folder / "m.onnx", self.model)
        for path in sorted((folder / "data").rglob("*.csv")):
            smell = path.relative_to(folder / "data").parts[0]
            vouched = Vouched(smell, smell, nose.levels(smell), nose.levels(AIR), has_a_file=False)
            self.book.recordings[read_file(path).fingerprint] = vouched
        self.digest = ModelFile.read(self.model).digest
        recordings = tuple(self.book.recordings.values())
        self.book.models[self.digest] = Taught(recordings, self.book.names, is_overruled=False)

    def give(self, seconds, smell=None, strength=1.0):
        self.bench.give(seconds, smell, strength)
        return self.caught_up()

    def caught_up(self):
        def has_the_last_frame():
            return tuple(self.device.view["readings"] or ()) == self.bench.sent[-1]

        eventually(has_the_last_frame, "It reads every frame.", patience_s=SOON_S)
        return self.device.view

    def trickle(self):
        """A board that falls silent is a fault."""
        self.bench.give(1)

    def replug(self, then_air_s=RECOVERY_S):
        self.bench.unplug()
        eventually(lambda: not self.device.view["readings"], "An unplug is noticed.")
        self.bench.plug_in()
        if then_air_s:
            self.bench.nose.breathe(RECOVERY_S)
            self.give(then_air_s, AIR)

    def restart(self, is_kill, smell=AIR):
        self.device.stop(is_kill)
        self.bench.unplug()
        self.bench.plug_in()
        self.device.start()
        self.give(SETTLING_S, smell)

    def present(self, smell):
        self.give(RECOVERY_S, AIR)
        first_event, first_frame = len(self.device.events), len(self.bench.sent)
        self.bench.give(SETTLING_S if self.stays else PUFF_S, smell)
        self.give(STAY_S if self.stays else AFTER_PUFF_S, smell if self.stays else AIR)
        events = self.device.events[first_event:]
        promises.require_no_wrong_name(self, smell, events)
        promises.require_it_is_in_the_history(self, events, first_frame)
        return any(event.get("final") for event in events)

    def teach(self, smell, by_stretch):
        label = self.book.names[smell]
        if not self.present(smell) and not self.stays:
            return
        with suppress(RefusedError):  # which the page shows, and so nothing is labelled
            if self.stays:
                self.device.call("start", label=label)
                self.give(STAY_S)
                self.device.fresh_view()
                self.device.call("stop" if by_stretch else "cancel")
            if not (self.stays and by_stretch):
                self.end_the_stretch()
                newest = self.contents(history=1)["history"][0]
                self.device.call("label", name=newest["name"], typed={"label": label})
        self.device.call("cancel")
        self.vouch_for_new_files(smell)

    def end_the_stretch(self):
        if self.stays:
            self.device.call("start", label=AIR)
            self.device.call("cancel")

    def record(self, most):
        self.device.call("record")
        for _ in range(most):
            cue = self.cue_after_air()
            if cue is None:
                break
            smell = next(own for own, name in self.book.names.items() if name == cue["label"])
            self.device.call("go")
            if self.stays:
                self.give(1.25 * STAY_S + 5, smell)
            else:
                self.bench.give(self.device.fresh_view()["project"]["cue"]["seconds_left"], smell)
                self.give(100, AIR)
            eventually(lambda: self.device.view["project"]["remark"], "A take ends.", self.trickle)
            self.vouch_for_new_files(smell)
        self.device.call("pause")

    def cue_after_air(self):
        self.give(RECOVERY_S, AIR)

        def is_ready():
            cue = self.device.fresh_view()["project"]["cue"]
            return (cue is None or cue["step"] == "ready") and [cue]

        return eventually(is_ready, "It gets ready for a take.", lambda: self.bench.give(20))[0]

    def vouch_for_new_files(self, smell):
        nose, new = self.bench.nose, self.files().keys() - self.book.recordings.keys()
        assert len(new) <= 1, "One label makes one file."
        for mark in new:
            label = self.book.names[smell]
            self.book.recordings[mark] = Vouched(smell, label, nose.levels(smell), nose.levels(AIR))

    def learn(self, insists):
        try:
            self.device.call("learn")
        except RefusedError:
            return
        eventually(
            lambda: not self.device.fresh_view()["learner"]["step"], "It ends.", self.trickle
        )
        news = self.contents()["news"]
        if news["kind"] == "failed":
            labels = {vouched.label for vouched in self.book.recordings.values()}
            assert len(labels) < 2 or self.is_mislabelled(), f"Learn works. {news['text']}"
        elif self.answer_the_offer(insists):
            waiting = [
                c for c in self.contents()["recordings"] if c["standing"] in ("new", "changed")
            ]
            assert not waiting, f"After Learn each is learned, or has its reason. {waiting}"

    def is_mislabelled(self):
        return any(v.label != self.book.names[v.smell] for v in self.book.recordings.values())

    def answer_the_offer(self, insists, is_forced=False):
        """Says whether the model in use is then up to date."""
        is_offered = self.contents()["news"]["kind"] == "offered"
        if is_offered:
            assert ModelFile.read(self.model).digest == self.digest, "It asks before it loses any."
            self.device.call("accept" if insists else "decline")
        file = ModelFile.read(self.model)
        if file.digest != self.digest:
            earlier = self.book.models.get(self.digest)
            is_overruled = is_offered or is_forced or bool(earlier and earlier.is_overruled)
            recordings = promises.require_only_what_was_vouched_for(self, file)
            self.book.models[file.digest] = Taught(recordings, self.book.names, is_overruled)
            self.await_the_model(file.digest)
        return insists or not is_offered

    def await_the_model(self, digest):
        def is_in_use():
            contents = self.contents(history=0)
            return contents["in_use"] == digest == next(iter(contents["models"]), {}).get("digest")

        eventually(is_in_use, "The model goes live, and is listed.", self.trickle)
        self.digest = digest
        self.ask_again()

    def contents(self, history=0):
        return self.device.call("contents", history=history, recordings=2000)

    def lasting(self):
        contents = self.contents()
        lasting = {key: contents[key] for key in ("recordings", "plan", "models", "in_use", "news")}
        return lasting | {"zeroing": self.device.fresh_view().get("zeroing")}

    @property
    def data_set(self):
        if self.is_project:
            return self.model.parent
        return next((self.folder / "state").glob("*-page")) / "recordings"

    def files(self):
        """The labelled files' names, by fingerprint."""
        names = [path.relative_to(self.data_set) for path in self.data_set.glob("[!.]*/**/*.csv")]
        return {fingerprint_of(_frames((self.data_set / n).read_text())): str(n) for n in names}

    def chosen_file(self, which):
        """Counting back from the newest."""
        marks = list(self.book.labels_of_files)
        mark = marks[-1 - which % len(marks)]
        return mark, self.files()[mark]

    def places(self, card):
        text = self.device.post("download/recording", json.dumps({"name": card["name"]}))
        return self.bench.places_of(_frames(text.decode()))


def _frames(text):
    rows = [line for line in text.splitlines() if line[:1].isdigit()]
    return np.loadtxt(rows, delimiter=",", ndmin=2)[:, 1:]
