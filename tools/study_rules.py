"""Switches off each rule in turn, and says what a person would notice.

python tools/study_rules.py [--models FOLDER] [RULE[+RULE...]...]

It plays corpus.py's recordings and the stories of tests/stories/test_promises.py, and nothing else.
A rule that changes nothing there should be deleted. The models are trained once, with every rule
on, so run tools/figures.py after a deletion to see what it does to training. Every rule takes
about a minute of CPU time.
"""

import argparse
import inspect
import multiprocessing
import tempfile
from collections import Counter
from copy import copy
from dataclasses import fields, replace
from pathlib import Path

import pytest
from corpus import corpus

from edgegas.model.inference import Model
from edgegas.signal.rules import Rules

PROMISES = Path(__file__).parent.parent / "tests" / "stories" / "test_promises.py"
NEVER, NONE = 10**6, 1e-5
OFF = {
    **dict.fromkeys(("ticks_to_settle", "steady_at_once", "settled_move", "sudden_rise"), NEVER),
    **dict.fromkeys(("suspect_share", "spike", "steady_spike", "standing_move"), NEVER),
    **dict.fromkeys(("gas_share", "known_for_s", "moved_clean_air"), NEVER),
    **dict.fromkeys(("dead_below", "collapse", "railed_s", "noisy_step", "swings"), NEVER),
    **dict.fromkeys(("trough_depth", "second_rise", "most_leftover", "still_on"), NEVER),
    **dict.fromkeys(("cycle_alike", "cycle_rest", "drifted_level", "arriving"), NEVER),
    **dict.fromkeys(("held_level", "reach", "unlike_from"), NEVER),
    **dict.fromkeys(("suspect_stride", "back_at_rest", "cycle_repeats", "creep_strides"), 1),
    **dict.fromkeys(("provisional_anomaly", "due_anomaly", "persistent"), 1),
    **dict.fromkeys(("spread_of_drift", "unnoticed_ageing"), 1 + NONE),
    "hold_share": 0.25,
}
"""Any other rule is off at `NONE`."""
TALLIES = {
    ("right", True): "right names",
    ("wrong", True): "wrong names",
    ("right", False): "right early names",
    ("wrong", False): "wrong early names",
    ("amount", True): "amounts that held",
    ("amount", False): "amounts that missed",
    "batch_due": "calls for a batch",
}

stories, cases = {}, []
"""The workers inherit these."""
read = set()
"""The names of the rules that have been read from a `Watched`."""


class Watched(Rules):
    """Notes which rules are read, since switching off any other can change nothing."""

    def __getattribute__(self, name):
        read.add(name)
        return super().__getattribute__(name)


class Gatherer:
    """Has pytest train the stories' models, and keeps each story in place of running it."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem):
        given = [pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters]
        models = [each if isinstance(each, Model) else Model.load(each) for each in given]
        stories[pyfuncitem.name.removeprefix("test_")] = pyfuncitem.obj, list(map(cached, models))
        return True


def cached(model):
    """Most rules leave most windows as they are, so the graph need not see those again."""
    infer, answers = model.infer, {}

    def infer_once(responses, references, stage):
        key = hash(responses.tobytes()), hash(references.tobytes()), stage
        if key not in answers:
            answers[key] = infer(responses, references, stage)
        return answers[key]

    model.infer = infer_once
    return model


def under(rules, model):
    other = copy(model)
    other.card = replace(model.card, signal=replace(model.card.signal, rules=rules))
    return other


def holds(name, rules):
    story, models = stories[name]
    try:
        story(*(under(rules, model) for model in models))
    except (AssertionError, AttributeError, ValueError, IndexError):
        return False
    return True


def outcomes(item, trials):
    """With every rule on, and for each trial that changes that. `item` is a story or a case."""

    def outcome(rules):
        if item in stories:
            return holds(item, rules)
        return cases[item].noticed(under(rules, cases[item].model))

    read.clear()
    usual, changed = outcome(Watched()), {}
    for trial in (trial for trial in trials if read.intersection(trial)):
        off = outcome(Rules(**{rule: OFF.get(rule, NONE) for rule in trial}))
        if off != usual:
            changed[trial] = off
    return usual, changed


def report(trial, results):
    changes = {item: (usual, own[trial]) for item, (usual, own) in results.items() if trial in own}
    print(f"{'+'.join(trial)}:", "" if changes else "NOTHING CHANGES")
    for story in (item for item in changes if item in stories):
        print(f"  breaks: {story}")
    by_group, tally = {}, Counter()
    for number in (item for item in changes if item not in stories):
        (_, before), (_, after) = changes[number]
        by_group.setdefault(cases[number].group, []).append(cases[number].name)
        tally.update(after)
        tally.subtract(before)
    for group, names in by_group.items():
        print(f"  changes {len(names)} of {group}, such as {', '.join(names[:3])}")
    if gains := [f"{tally[key]:+} {words}" for key, words in TALLIES.items() if tally[key]]:
        print(f"  in all: {', '.join(gains)}")


def main(folder, trials):
    if pytest.main([str(PROMISES), "-q"], [Gatherer()]):
        raise SystemExit("The stories' models could not be trained.")
    cases.extend(corpus(folder))
    for model in {id(case.model): case.model for case in cases}.values():
        cached(model)
    items = [*stories, *reversed(range(len(cases)))]
    with multiprocessing.get_context("fork").Pool() as pool:
        found = pool.starmap(outcomes, [(item, trials) for item in items], chunksize=1)
    results = dict(zip(items, found, strict=True))
    print(f"{len(stories)} stories and {len(cases):,} recordings")
    for story in (story for story in stories if not results[story][0]):
        print(f"BROKEN WITH EVERY RULE ON: {story}")
    for trial in trials:
        report(trial, results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rules", nargs="*", default=[rule.name for rule in fields(Rules)])
    parser.add_argument("--models", type=Path, help="keeps the recordings' models for another run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(args.models or Path(scratch), [tuple(each.split("+")) for each in args.rules])
