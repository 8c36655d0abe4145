"""The journeys of a project that just watches, and of one of grades."""

from contextlib import suppress

import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant

from edgegas.model.file import ModelFile
from edgegas.reading.files import read_file
from journey.bench import AIR, GASES, SETTLING_S, STAY_S
from journey.device import SOON_S, DoubtedError, RefusedError, eventually
from journey.machine import Noted, choices, gases, step
from journey.person import RECOVERY_S, Person

GRADES = {"fresh": 0.15, "stale": 0.5, "spoiled": 1.6}
"""By the strength of one gas."""
_HOUR_S = 3600


class Asker(Person):
    """A person whose project has no guided recording."""

    def __init__(self, question):
        super().__init__(is_project=True, stays=True, share=1)
        self.question = question
        self.unanswered = []
        """The places of the frames that were given in each smell, until it gets an answer."""
        self.has_excused = False
        """A smell was called nothing, so the watch may now take any for usual."""

    def begin(self):
        self.bench.plug_in()
        self.device.start()
        self.give(RECOVERY_S, AIR)
        labels = list(GRADES) if self.question == "grade" else []
        self.device.call("plan", stays=True, labels=labels, seconds=STAY_S, question=self.question)
        if self.question == "watch":
            self.give(_HOUR_S + RECOVERY_S, AIR)
        for label in [AIR, *GRADES] if labels else ():
            self.label_a_stretch(label)
        self.learn(insists=True)
        assert self.digest, "It learns a first model."

    def label_a_stretch(self, label):
        smell, strength = (AIR, 1) if label == AIR else (GASES[0], GRADES[label])
        self.give(RECOVERY_S, smell, strength)
        self.device.fresh_view()
        self.device.call("start", label=label)
        self.give(2 * STAY_S, smell, strength)
        self.device.fresh_view()
        self.device.call("stop")

    def learn(self, insists):
        with suppress(RefusedError):
            self.device.call("learn")
        eventually(
            lambda: not self.device.fresh_view()["learner"]["step"], "It ends.", self.trickle
        )
        news = self.contents()["news"] or {}
        assert news.get("kind") != "failed", f"Learn works. {news['text']}"
        if news.get("kind") == "offered":
            self.device.call("accept" if insists else "decline")
        if self.model.exists():
            self.await_the_model(ModelFile.read(self.model).digest)

    def ask_again(self):
        """A watch's answers depend on the half hour before, and so need not repeat."""

    def tone_after(self, seconds, smell=None):
        self.give(seconds, smell)
        return self.device.fresh_view()["headline"]["tone"]

    def smell_in_usual_air(self, smell):
        """Says whether it raised an alarm."""
        is_usual = self.tone_after(_HOUR_S / 2, AIR) == "clean"
        assert is_usual, "Usual air is as usual."
        first = len(self.bench.sent)
        is_raised = self.tone_after(SETTLING_S, smell) != "clean"
        assert is_raised or self.has_excused, f"A smell is unusual. {smell} was not."
        if is_raised:
            self.unanswered.append(range(first + STAY_S, len(self.bench.sent)))
        return is_raised

    def answer(self, label):
        """For the newest alarm, once it has ended."""
        places = self.unanswered[-1]
        self.give(RECOVERY_S, AIR)

        def card():
            newest = self.contents(history=20)["history"]
            return next((each for each in newest if places[-1] in self.places(each)), None)

        name = eventually(card, "Each unusual stretch is in History.", self.trickle, SOON_S)["name"]
        try:
            self.device.call("label", name=name, typed={"label": label})
        except DoubtedError:
            self.device.call("label", name=name, typed={"label": label, "is_sure": True})
        self.unanswered.pop()
        self.has_excused |= label == AIR


def watches(person):
    return person.question == "watch"


def grades(person):
    return person.question == "grade"


class QuestionJourney(Noted):
    @initialize(question=st.sampled_from(["watch", "grade"]))
    def begin(self, question):
        self.note("begin", {"question": question})
        self.person = Asker(question)
        self.person.begin()

    @invariant()
    def no_alarm_is_learned_as_usual_without_an_answer(self):
        person = self.person
        usual = (read_file(path).values for path in person.data_set.glob(f"{AIR}/*/*.csv"))
        places = {place for frames in usual for place in person.bench.places_of(frames)}
        assert not any(places.intersection(each) for each in person.unanswered), (
            "An alarm with no answer is never usual air."
        )
        failures = [line for line in person.device.said if "An output" in line]
        assert not failures, f"Nothing fails within. {failures}"

    @step(watches, smell=gases)
    def smell(self, person, smell):
        person.smell_in_usual_air(smell)

    @step(lambda person: person.unanswered, label=st.sampled_from([AIR, "coffee", "paint"]))
    def answer_the_newest_alarm(self, person, label):
        person.answer(label)

    @step(watches, smell=gases, is_kill=st.booleans())
    def restart_in_an_alarm(self, person, smell, is_kill):
        if person.smell_in_usual_air(smell):
            person.device.fresh_view()
            person.restart(is_kill, smell)
            assert person.tone_after(SETTLING_S) != "clean", "A restart does not end an alarm."

    @step(watches, smell=gases)
    def learn_in_an_alarm(self, person, smell):
        if person.smell_in_usual_air(smell) and not person.has_excused:
            person.learn(insists=True)
            assert person.tone_after(SETTLING_S) != "clean", "Learn does not end an alarm."

    @step(grades, strength=st.sampled_from([0.15, 0.3, 0.5, 1.6, 3]))
    def present_a_piece(self, person, strength):
        person.give(RECOVERY_S, GASES[0], strength)
        view = person.device.fresh_view()
        truth = np.interp(np.log(strength), np.log([*GRADES.values()]), range(len(GRADES)))
        places = [list(GRADES).index(label) for label in view["candidates"]]
        assert np.ptp(places or [0]) <= 1, f"Candidates are neighbours. {view['candidates']}"
        assert abs(view["grade"] - truth) < 1, f"It is {truth:.1f}, and not {view['grade']}."

    @step(grades, label=st.sampled_from([AIR, *GRADES]))
    def label(self, person, label):
        person.label_a_stretch(label)

    @step(insists=st.booleans())
    def learn(self, person, insists):
        person.learn(insists)

    @step(which=choices)
    def restore(self, person, which):
        models = person.contents()["models"]
        digest = models[which % len(models)]["digest"]
        person.device.call("restore", name=digest)
        person.await_the_model(digest)

    @step()
    def rezero_and_undo(self, person):
        person.give(_HOUR_S / 2, AIR)
        if person.device.call("rezero", force=True)["done"]:
            assert person.tone_after(SETTLING_S) == "clean", "After a re-zero the air is clean."
            assert person.device.call("undo-rezero")["done"], "A re-zero can be undone."

    @step(is_kill=st.booleans())
    def restart(self, person, is_kill):
        person.give(RECOVERY_S, AIR)
        before = person.lasting()
        person.restart(is_kill)
        assert person.lasting() == before, "A restart changes nothing."
