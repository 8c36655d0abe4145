"""Clean air of smells that stay: on a new day, after a re-zero, and over a long time."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from common import DATA, edgegas, gather, in_parallel

from edgegas.simulation.sensor import SensorArray, write_recording
from tables.steady import OPTIONS, evaluated, model_of, rows_of, summed

SIMULATED_HZ = 5
KIT_SENSORS = range(8)
FIRST_SHARE = 1 / 3
"""Of the clean air of a place or a sensor. The model is updated from it, and scored on the rest."""


@dataclass(frozen=True)
class Move:
    """Three data sets: a model's own, and two from where it is then used."""

    clean_label: str
    training: Path
    first_air: Path
    rest: Path


def new_folder(scratch):
    return Path(tempfile.mkdtemp(dir=scratch))


def each_sitting(scratch, name):
    rows, clean = rows_of(name), OPTIONS[name][-1]
    for sitting in sorted({row["sitting"] for row in rows}):
        there = [row for row in rows if row["sitting"] == sitting]
        air = [row for row in there if row["label"] == clean]
        first = air[: max(int(len(air) * FIRST_SHARE), 1)]
        parts = [r for r in rows if r not in there], first, [r for r in there if r not in first]
        if len(air) < len(there):
            yield Move(clean, *(gather(new_folder(scratch), name, part) for part in parts))


def part_of_kit(scratch, name, sensors, air=(0, 1), has_gases=True):
    """The kit's own files, with some sensors' rows, and with this span of the clean air."""
    folder = new_folder(scratch)
    for path in (DATA / name).glob("*/*.bmerawdata" if has_gases else "air/*.bmerawdata"):
        document = json.loads(path.read_bytes())
        rows = [row for row in document["rawDataBody"]["dataBlock"] if row[0] in sensors]
        first, end = (int(share * len(rows)) for share in air)
        document["rawDataBody"]["dataBlock"] = rows[first:end] if "air" in path.parts else rows
        (folder / path.parent.name).mkdir(exist_ok=True)
        (folder / path.parent.name / path.name).write_text(json.dumps(document))
    return folder


def moved(scratch, name, trained_on, sensor):
    return Move(
        "air",
        part_of_kit(scratch, name, trained_on),
        part_of_kit(scratch, name, [sensor], (0, FIRST_SHARE), has_gases=False),
        part_of_kit(scratch, name, [sensor], (FIRST_SHARE, 1)),
    )


def moves_by_set(scratch):
    def each_sensor(name):
        return [moved(scratch, name, set(KIT_SENSORS) - {own}, own) for own in KIT_SENSORS]

    return {
        "places, each place left out": list(each_sitting(scratch, "places")),
        "kit-fruit, each sensor left out": each_sensor("kit-fruit"),
        "bosch-kit, each sensor left out": each_sensor("bosch-kit"),
        "bosch-kit, trained on one sensor only": [
            moved(scratch, "bosch-kit", [own], (own + 1) % len(KIT_SENSORS)) for own in KIT_SENSORS
        ],
        "spices, each day left out": list(each_sitting(scratch, "spices")),
    }


def answers(model, move):
    """The gases' right and wrong names, with clean air as a wrong one, and the air's right ones."""
    by_label = summed(edgegas("evaluate", model, move.rest))
    air = by_label.pop(move.clean_label, {"right": np.nan})
    right = np.mean([own["right"] for own in by_label.values()])
    return right, np.mean([own["wrong"] + own["clean"] for own in by_label.values()]), air["right"]


def before_and_after(move):
    model = move.training.with_suffix(".onnx")
    edgegas("train", move.training, "-o", model, "--folds", 0, "--clean-label", move.clean_label)
    before = answers(model, move)
    edgegas("update", model, move.first_air, "--force")
    return before, answers(model, move)


def rezeroing(scratch):
    kinds = ("Right name", "Wrong name", "Air is called clean")
    table = [["%, with no re-zero → after one", *kinds, "Worst change in right names, points"]]
    for title, moves in moves_by_set(scratch).items():
        before, after = np.transpose(in_parallel(before_and_after, moves), (1, 0, 2))
        pairs = zip(np.nanmean(before, axis=0), np.nanmean(after, axis=0), strict=True)
        worst = (after - before)[:, 0].min()
        table.append([title, *(f"{a:.0f} → {b:.0f}" for a, b in pairs), f"{worst:+.0f}"])
    return table


def clean_on_other_days(scratch):
    table = [["%, with no re-zero", "Air is called clean", "Gases are called clean"]]
    for name in ("solvent-scans", "spices", "places"):
        rows = rows_of(name)

        def score_of(sitting, name=name, rows=rows):
            model = model_of(scratch, name, [row for row in rows if row["sitting"] != sitting])
            return evaluated(scratch, model, name, [r for r in rows if r["sitting"] == sitting])

        by_label = summed(in_parallel(score_of, sorted({row["sitting"] for row in rows})))
        air = by_label.pop(OPTIONS[name][-1])
        gases = np.mean([own["clean"] for own in by_label.values()])
        table.append([f"{name}, each sitting left out", air["right"], gases])

    folder = new_folder(scratch)
    shutil.copytree(DATA / "solvent-scans-untrained", folder, dirs_exist_ok=True)
    shutil.copytree(DATA / "solvent-scans" / "ambient", folder / "ambient")
    model = model_of(scratch, "solvent-scans", rows_of("solvent-scans"))
    by_label = summed(edgegas("evaluate", model, folder))
    each = [f"{label} {own['clean']:.0f}" for label, own in by_label.items() if label != "ambient"]
    return [*table, ["solvent-scans, untaught solvents", "", ", ".join(each)]]


def endings_of_clean_air(events):
    """Returns a count for each recording, and for each sensor of a kit."""
    states = [(e["source"], e.get("sensor"), e["state"]) for e in events if e["event"] == "state"]
    counts = dict.fromkeys((state[:2] for state in states), 0)
    for earlier, later in pairwise(states):
        is_ending = earlier[:2] == later[:2] and (earlier[2], later[2]) == ("clean_air", "exposed")
        counts[later[:2]] += is_ending
    return list(counts.values())


def flicker(scratch):
    def endings(data, stream, *options):
        model = new_folder(scratch) / "model.onnx"
        edgegas("train", data, "-o", model, "--folds", 0, "--clean-label", "air", *options)
        return ", ".join(map(str, endings_of_clean_air(edgegas("predict", model, stream))))

    def simulated_day():
        """Jars of three sensors, on three days, for a model with windows of a second."""
        data, log = new_folder(scratch), scratch / "day.csv"
        for day, (number, gas) in product(range(3), enumerate([None, "acetone", "ethanol"])):
            sensors = SensorArray(3, seed=10 * day + number)
            sensors.breathe(120, gas)
            readings = sensors.breathe(120, gas)
            write_recording(data / (gas or "air") / str(day) / "0.csv", readings, SIMULATED_HZ)
        write_recording(log, SensorArray(3, seed=99).breathe(86_400), SIMULATED_HZ)
        return endings(data, log, "--window", SIMULATED_HZ)

    kit, humid = DATA / "kit-fruit", DATA.parent / "streams" / "slow-humidity-in-air.csv"
    return [
        ["Clean air", "Interruptions"],
        [
            "kit-fruit, 41 minutes on each of eight sensors",
            endings(kit, kit / "air" / "kit.bmerawdata"),
        ],
        ["A **simulated** slow change of humidity", endings(DATA.parent / "sets" / "jars", humid)],
        ["A **simulated** day, with a verdict every second", simulated_day()],
    ]


TABLES = (rezeroing, clean_on_other_days, flicker)
