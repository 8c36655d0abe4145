"""What each part of the default recipe contributes, on real recordings.

Each variant is trained on the whole window alone, with no early stages. It is scored by the
balanced accuracy and the Brier score (lower is better) of the held-out exposures or windows that
last for the whole window.

python tools/study_parts.py [SET...]
"""

import sys
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from unittest.mock import patch

import numpy as np
from common import DATA, WINE_RATE_HZ, balanced_accuracy, fold_table

from edgegas.datasets import dataset
from edgegas.features import families
from edgegas.model.card import Choices
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.reading.options import ReadOptions
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.fit.voters import Voters
from edgegas.training.report.outcomes import outcomes_of
from edgegas.training.train import Length, Plan, train
from edgegas.training.update.add import update

MSDL = "MsDL+Corr"
OPTIONS = {
    "wine-unit-a": ReadOptions(rate_hz=WINE_RATE_HZ),
    "smellnet": ReadOptions(("NO2,C2H5OH,VOC,CO,Alcohol,LPG",)),
    "solvent-scans": ReadOptions(("5",), time_column="1", time_unit="ms", step_column="6"),
}
GROUPS = ("levels", "movement")
"""Leaving a part out leaves out every family that has it in its name."""
EXPOSURE_PARTS = ["response", "shape"]
PARTS = {
    "voc6": EXPOSURE_PARTS,
    "voc6-other-strengths": EXPOSURE_PARTS,
    "plume": EXPOSURE_PARTS,
    "wine-unit-a": EXPOSURE_PARTS,
    "replaced-sensor": EXPOSURE_PARTS,
    "voc6-array": [*EXPOSURE_PARTS, "pattern"],
    "plume-array": [*EXPOSURE_PARTS, "pattern"],
    "smellnet": ["convolutions", *GROUPS],
    "voc6-continuous": ["movement"],
    "voc6-other-strengths-continuous": ["movement"],
    "solvent-scans": ["linear levels"],
    "places": GROUPS,
}
CONTINUOUS = "-continuous"
"""Ends the name of a set of exposures that is cut into windows, like a record of repeated puffs."""
WIDE = ("voc6-array", "plume-array", "smellnet")


def keeping(is_kept, view=None):
    """Patches each framing's search space down to some of its families."""

    def narrowed(original):
        def search_space(*arguments):
            full = original(*arguments)
            kept = {name: plan for name, plan in full.families.items() if is_kept(name)}
            if view and MSDL in kept:
                kept[MSDL] = replace(kept[MSDL], view=view)
            mixes = tuple(mix for mix in full.mixes if set(mix) & set(kept))
            return replace(full, families=kept, mixes=mixes)

        return search_space

    return [
        patch.object(each, "search_space", narrowed(each.search_space))
        for each in FRAMINGS.values()
    ]


def fed_every_channel(original):
    """MsDL with one reservoir that reads all channels at once, and predicts each of them."""

    def features(seen, family, reservoir):
        if family.kernel != "msdl":
            return original(seen, family, reservoir)
        z = (seen - seen.mean(axis=2, keepdims=True)).transpose(0, 2, 1)
        z /= z.std(axis=(1, 2), keepdims=True) + 1e-9
        inputs = np.dstack([z, np.diff(z, axis=1, prepend=z[:, :1])])
        w_in = np.random.default_rng(0).uniform(-0.5, 0.5, (inputs.shape[2], len(reservoir.w0)))
        readouts = []
        for skip, radius in zip(reservoir.skips, reservoir.radii, strict=True):
            states = inputs[:, :-skip] @ w_in / np.sqrt(z.shape[2])
            for t in range(0, states.shape[1], skip):
                now = states[:, t : t + skip]
                if t:
                    now += radius * states[:, t - skip :][:, : now.shape[1]] @ reservoir.w0.T
                np.tanh(now, out=now)
            gram = states.mT @ states + reservoir.ridge * np.eye(len(reservoir.w0))
            readouts.append(np.linalg.solve(gram, states.mT @ inputs[:, skip:]).reshape(len(z), -1))
        return np.hstack(readouts)

    return patch.object(families, "_features", features)


def variants(name):
    yield "all", []
    yield "without the ensemble", [patch.object(Voters, "ensemble_shares", (0.0,))]
    for part in PARTS[name]:
        yield f"without {part}", keeping(lambda each, part=part: part not in each)
    if name in ("solvent-scans", "places"):  # their windows are too short for dynamics
        return
    yield f"without {MSDL}", keeping(lambda each: each != MSDL)
    yield f"{MSDL} alone", keeping(lambda each: each == MSDL)
    if name in WIDE:
        view, fed = "centred" if name == "smellnet" else "response", families._features
        yield "MsDL fed every channel", [*keeping(bool, view), fed_every_channel(fed)]
        yield "that alone", [*keeping(lambda each: each == MSDL, view), fed_every_channel(fed)]


def scaled(item, gain):
    """A response that is made weaker or stronger by arithmetic, and so is not real."""
    baseline = np.median(item.recording.values[:15])
    blocks = [
        replace(b, values=baseline + gain * (b.values - baseline)) for b in item.recording.blocks
    ]
    return replace(item, recording=replace(item.recording, blocks=tuple(blocks)))


def splits(name):
    """What to train on, what to update from if anything, and what to test on."""
    if name == "replaced-sensor":
        options, rows = OPTIONS["wine-unit-a"], fold_table("wine-swap")
        old, new = (dataset.load(DATA / f"wine-unit-{unit}", options).items for unit in "ab")
        for trial in range(3):
            role = {row["recording"]: row[f"trial_{trial}"] for row in rows}
            sides = {"train": old, "update": new, "test": new}
            yield [[i for i in items if role[i.name] == side] for side, items in sides.items()]
        return
    if name.endswith(CONTINUOUS):
        yield from islice(splits(name.removesuffix(CONTINUOUS)), 4)  # one repeat
        return
    if name == "voc6-other-strengths":
        for trained, _, tested in splits("voc6"):
            yield trained, [], [scaled(item, gain) for item in tested for gain in (1 / 3, 3)]
        return
    options = OPTIONS.get(name, ReadOptions())
    if name == "smellnet":
        first, second = (dataset.load(DATA / name / p, options).items for p in ("train", "test"))
        yield first, [], second
        return
    items = dataset.load(DATA / name, options).items
    repeats = [{item.name: item.sitting for item in items}]
    if not repeats[0][items[0].name] or name == "wine-unit-a":
        rows = fold_table(name.split("-")[0])
        count = 1 if name in ("wine-unit-a", "plume-array") else 3  # these are slow
        repeats = [{row["recording"]: row[f"repeat_{r}"] for row in rows} for r in range(count)]
    for fold_of in repeats:
        for fold in sorted(set(fold_of.values())):
            tested = [item for item in items if fold_of[item.name] == fold]
            yield [item for item in items if fold_of[item.name] != fold], [], tested


def scores(name, all_splits):
    has_dynamics = name == "smellnet" or name.endswith(CONTINUOUS)
    framing, window = ("continuous", Length(100, "samples")) if has_dynamics else (None, None)
    options, outcomes = OPTIONS.get(name, ReadOptions()), []
    for trained, batch, tested in all_splits:
        plan = Plan(Choices(), framing, window, folds=0)
        data = train(dataset.DataSet(tuple(trained), ()), name, plan, options, lambda *_: 0).data
        if batch:
            batch = dataset.DataSet(tuple(batch), ())
            data = update(ModelFile(data, name), batch, name, Choices(), force=True).data
        outcomes += outcomes_of(Model.from_bytes(data), tested)
    outcomes = [outcome for outcome in outcomes if outcome.likeliest]
    brier = [
        sum((p - (gas == o.item.label)) ** 2 for gas, p in o.verdicts[-1].probabilities.items())
        for o in outcomes
    ]
    labels, guesses = zip(*((o.item.label, o.likeliest) for o in outcomes), strict=True)
    return f"{balanced_accuracy(labels, guesses):.1f} (Brier {np.mean(brier):.3f})"


if __name__ == "__main__":
    RECIPES["auto"] = replace(RECIPES["auto"], has_stages=False)
    for name in sys.argv[1:] or PARTS:
        all_splits = list(splits(name))
        for title, patches in variants(name):
            with ExitStack() as stack:
                for each in patches:
                    stack.enter_context(each)
                print(f"{name}, {title}: {scores(name, all_splits)}", flush=True)
