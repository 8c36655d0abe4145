"""Every real recording and made-up stream, each with a model, and what a person notices of it."""

import csv
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from common import DATA, edgegas, gather, in_parallel, rate_options, write_amounts
from tables.puffs import alterations
from tables.steady import OPTIONS, rows_of

from edgegas.events import Drift, State, Verdict
from edgegas.model.inference import Model
from edgegas.monitor import predict
from edgegas.reading.files import read_recordings
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import Recording

PUFFS = ("voc6", "plume", "wine-unit-a", "wine-unit-b", "voc6-array", "plume-array")
SETS = {
    **{name: rate_options(name) for name in (*PUFFS, "ethanol-strengths")},
    **OPTIONS,
    **dict.fromkeys(("kit-fruit", "bosch-kit", "pineapple"), ("--clean-label", "air")),
    "beef": ("--order", "excellent,good,acceptable,spoiled"),
    "../sets/jars": ("--clean-label", "air"),
}
"""Each with the options that train it."""
ALSO_PLAYED = {
    "voc6": ["../streams/*-pin.csv", "../streams/heater-*", "../streams/slow-[lw]*"],
    "plume": ["plume-50hz/**/*.csv"],
    "wine-unit-a": ["wine-unit-b/*/*/*"],
    "plume-array": ["plume-mixtures/*/*.csv"],
    "solvent-scans": ["solvent-scans-untrained/*/*"],
    "smellnet/train": ["smellnet/test/*/*", "smellnet/later/*/*"],
    "../sets/jars": ["../streams/slow-humidity-in-air.csv"],
}
VOC6_CLEAN_VOLTS = 0.5


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    model: Model
    recording: Recording
    label: str | None = None
    amount: float | None = None

    def noticed(self, model):
        """The states, names and calls for a batch in order, and a tally of right and wrong ones."""
        events = list(predict(model, self.recording))
        verdicts = [event for event in events if isinstance(event, Verdict)]
        shown = (
            [(e.state, e.reason) for e in events if isinstance(e, State)],
            [(v.final, v.gas, v.amount_reason) for v in verdicts if v.final or v.gas],
            [e.batch_due for e in events if isinstance(e, Drift)],
        )
        tally = Counter(batch_due=any(shown[2]))
        for verdict in (verdict for verdict in verdicts if verdict.gas):
            tally["right" if verdict.gas == self.label else "wrong", verdict.final] = 1
            if verdict.final and (given := verdict.amount) and self.amount:
                tally["amount", given.low <= self.amount <= given.high] = 1
        return [[each for each, _ in groupby(part)] for part in shown], tally


def amounts_of(name):
    if not (DATA / name / "amounts.csv").exists():
        return {}
    with (DATA / name / "amounts.csv").open() as file:
        return {row["recording"]: row for row in csv.DictReader(file)}


def model_of(folder, name):
    """It has not seen one recording in four. A model that is already in `folder` is used again."""
    data, amounts = folder / name.strip("./").replace("/", "-"), amounts_of(name)
    if not (model := data.with_suffix(".onnx")).exists():
        rows = [row for number, row in enumerate(recordings_of(name)) if number % 4 != 3]
        gather(data, name, recordings_of(name) if "kit" in name else rows)
        if amounts:
            write_amounts(data, [amounts[str(row["recording"])] for row in rows])
        edgegas("train", data, "-o", model, "--folds", 0, *SETS[name])
    return Model.load(model)


def recordings_of(name):
    return [row for row in rows_of(name) if row["recording"].suffix != ".bmelabelinfo"]


def read(path, model, name):
    rate_hz = model.card.signal.rate_hz if name.startswith("wine") else None
    return read_recordings(path, ReadOptions(rate_hz=rate_hz).expecting(model.card.expected))


def label_in(path, model):
    return next((part for part in path.parts if part in model.card.labels), None)


def cases_of(name, model):
    amounts = amounts_of(name)
    for row in recordings_of(name):
        file = str(row["recording"])
        amount = float(amounts[file]["amount"]) if amounts else None
        for recording in read(DATA / name / file, model, name):
            yield Case(name, file, model, recording, row["label"], amount)
    for pattern in ALSO_PLAYED.get(name, ()):
        for path in sorted(DATA.glob(pattern)):
            group = f"{pattern.strip('./').partition('/')[0]} under {name}"
            for recording in read(path, model, name):
                yield Case(group, path.name, model, recording, label_in(path, model))


def written(folder, volts):
    np.savetxt(folder / "volts.txt", volts)
    (recording,) = read_recordings(folder / "volts.txt", ReadOptions(rate_hz=1))
    return recording


def altered_puffs(folder, model):
    """The held-out voc6 responses, as a leak or a bad line might make them."""
    random = np.random.default_rng(0)
    for row in recordings_of("voc6")[3::4]:
        volts = np.loadtxt(DATA / "voc6" / row["recording"], delimiter=",", skiprows=1)[:, 1]
        for how, altered in alterations(volts, random).items():
            name = f"{row['recording']}, {how.lower()}"
            yield Case("altered voc6", name, model, written(folder, altered), row["label"])


def long_logs(folder, model):
    """They have no labels, so they are scaled to read as voc6's sensor does, and at its rate."""
    (room,) = (DATA / "rooms").rglob("*.csv")
    for path in (*sorted((DATA / "long-logs").iterdir()), room):
        times_s, readings = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1)).T
        rising = readings if "methane" in path.name else 1 / readings
        seconds = np.arange(times_s[0], min(times_s[-1], times_s[0] + 36 * 3600))
        volts = np.interp(seconds, times_s, rising)
        volts *= VOC6_CLEAN_VOLTS / np.quantile(volts, 0.05)
        yield Case("long logs", path.name, model, written(folder, volts))


def corpus(folder):
    models = dict(zip(SETS, in_parallel(lambda name: model_of(folder, name), SETS), strict=True))
    return [
        *(case for name, model in models.items() for case in cases_of(name, model)),
        *altered_puffs(folder, models["voc6"]),
        *long_logs(folder, models["voc6"]),
    ]
