"""The steps that a journey is made of."""

import io
import subprocess
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from edgegas.model.file import ModelFile
from journey import promises
from journey.bench import AIR, GASES, SETTLING_S, STAY_S
from journey.device import EDGEGAS, RefusedError
from journey.person import RECOVERY_S, Person

gases, smells, choices = st.sampled_from(GASES), st.sampled_from([AIR, *GASES]), st.integers(0, 9)


def step(needs=lambda person: True, **strategies):
    """A rule that notes itself, so that an order which breaks a promise can be printed."""

    def decorate(method):
        def noted(self, **values):
            # Hypothesis fills the end of a journey with one step, and twice shows all it can.
            if self.order[-2:] != [_words(method.__name__, values)] * 2:
                self.note(method.__name__, values)
                method(self, self.person, **values)

        noted.__name__ = method.__name__
        return precondition(lambda self: needs(self.person))(rule(**strategies)(noted))

    return decorate


def _words(name, values):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in values.items())})"


def has_model(person):
    return person.digest is not None


def has_files(person):
    return bool(person.book.labels_of_files)


class Noted(RuleBasedStateMachine):
    """A person's journey, and the order of its steps so far."""

    def __init__(self):
        super().__init__()
        self.order, self.person = [], None

    def note(self, name, values):
        self.order.append(_words(name, values))

    def teardown(self):
        if self.person:
            self.person.leave()


class Journey(Noted):
    @initialize(is_project=st.booleans(), stays=st.booleans(), share=st.sampled_from([1, 0, 0.5]))
    def begin(self, is_project, stays, share):
        """`share` is how far the gases move with the air."""
        self.note("begin", {"is_project": is_project, "stays": stays, "share": share})
        self.person = Person(is_project, stays, share)
        self.person.begin()

    @invariant()
    def the_folder_holds_every_label(self):
        promises.require_the_folder_holds_every_label(self.person)

    # The sensor

    @step(has_model, smell=smells)
    def present(self, person, smell):
        person.present(smell)

    @step(minutes=st.sampled_from([1, 20]))
    def wait(self, person, minutes):
        person.give(60 * minutes, AIR)

    @step(shift=st.sampled_from([-0.15, -0.35, 0, 0.15]))
    def shift_the_sensor(self, person, shift):
        person.bench.nose.shift = shift
        person.replug()

    @step(lambda person: person.bench.nose.age < 0.5)
    def age_the_sensor(self, person):
        person.bench.nose.set_age(person.bench.nose.age + 0.25)
        person.replug()

    @step()
    def unplug(self, person):
        person.replug()

    # Teaching

    @step(lambda person: person.is_project, most=st.integers(1, 3))
    def record(self, person, most):
        person.record(most)

    @step(has_model, smell=smells, by_stretch=st.booleans())
    def label(self, person, smell, by_stretch):
        person.teach(smell, by_stretch)

    @step(has_model, by_stretch=st.booleans())
    def label_every_smell_and_learn(self, person, by_stretch):
        for smell in [AIR, *GASES] if person.stays else GASES * 2:
            person.teach(smell, by_stretch)
        person.learn(insists=False)

    @step(has_files, which=choices, smell=gases)
    def relabel(self, person, which, smell):
        mark, name = person.chosen_file(which)
        label = person.book.names[smell]
        person.device.call("label", name=name, typed={"label": label})
        person.book.recordings[mark] = replace(person.book.recordings[mark], label=label)

    @step(has_files)
    def put_every_label_right(self, person):
        for mark, name in person.files().items():
            vouched = person.book.recordings[mark]
            if vouched.label != (label := person.book.names[vouched.smell]):
                person.device.call("label", name=name, typed={"label": label})
                person.book.recordings[mark] = replace(vouched, label=label)

    @step(has_files, which=choices)
    def discard(self, person, which):
        mark, name = person.chosen_file(which)
        person.device.call("discard", name=name)
        del person.book.recordings[mark]

    @step(smell=gases, name=st.sampled_from(["gin & tonic", "=1+1", "Äpfel", "methane"]))
    def rename(self, person, smell, name):
        """The last of these names may merge two smells."""
        old = person.book.names[smell]
        if old not in [tally["label"] for tally in person.contents()["tallies"]]:
            return
        person.device.call("rename", old=old, new=name)
        book = person.book
        book.names = {own: name if label == old else label for own, label in book.names.items()}
        for mark, vouched in book.recordings.items():
            book.recordings[mark] = (
                replace(vouched, label=name) if vouched.label == old else vouched
            )

    # Models

    @step(insists=st.booleans())
    def learn(self, person, insists):
        person.learn(insists)

    @step(has_model, insists=st.booleans())
    def learn_on_a_laptop_and_upload(self, person, insists):
        laptop = Path(tempfile.mkdtemp(dir=person.folder))
        zipfile.ZipFile(io.BytesIO(person.device.post("download/recordings", "{}"))).extractall(
            laptop
        )
        command = [*EDGEGAS, *person.contents()["command"][1:], *["--force"] * insists]
        done = subprocess.run(command, cwd=laptop, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, f"A laptop can learn it. {done.stderr}"
        file = ModelFile.read(laptop / "model.onnx")
        if file.digest != person.digest:
            person.device.post("upload/model", file.data)
            person.answer_the_offer(insists, is_forced=insists)

    @step(has_model, which=choices)
    def restore(self, person, which):
        models = person.contents()["models"]
        digest = models[which % len(models)]["digest"]
        person.device.call("restore", name=digest)
        person.await_the_model(digest)

    # Clean air

    @step(has_model)
    def rezero(self, person):
        person.give(RECOVERY_S, AIR)
        if person.device.call("rezero", force=True)["done"]:
            person.rezeros = [*person.rezeros[-1:], person.bench.nose.levels(AIR)]

    @step(lambda person: has_model(person) and person.stays, smell=gases)
    def rezero_in_a_gas_and_undo(self, person, smell):
        before = person.device.fresh_view()["zeroing"]
        person.give(SETTLING_S, smell)
        if person.device.call("rezero", force=True)["done"]:
            person.give(STAY_S)
            assert person.device.call("undo-rezero")["done"], "A re-zero can be undone."
            assert person.device.fresh_view()["zeroing"] == before, "An undo goes back one step."
            person.rezeros = person.rezeros[-1:]
            person.ask_again()

    @step(has_model)
    def undo_the_rezero(self, person):
        if person.device.call("undo-rezero")["done"]:
            person.rezeros = person.rezeros[:-1]
            person.ask_again()

    # Power

    @step(is_kill=st.booleans())
    def restart(self, person, is_kill):
        before = person.lasting()
        person.restart(is_kill)
        assert person.lasting() == before, "A restart changes nothing."
        person.ask_again()

    @step(has_files)
    def kill_while_it_learns(self, person):
        with suppress(RefusedError):
            person.device.call("learn")
            person.restart(is_kill=True)
            assert person.contents()["news"]["kind"] == "failed", "A cut-off Learn is said."
