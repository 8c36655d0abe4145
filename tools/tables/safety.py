"""How often clean air or a name is claimed wrongly."""

from itertools import groupby

import numpy as np
from common import DATA, edgegas, fold_table, in_parallel, trained

from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions
from edgegas.simulation.sensor import Sensor, write_recording
from tables.steady import model_of, rows_of

GASES = ["acetone", "ethanol", "methane"]
RATE_HZ = 5


def train(data, *options):
    model = data.with_suffix(".onnx")
    edgegas("train", data, "-o", model, "--folds", 0, *options)
    return model


def predict(model, values, rate_hz):
    path = model.with_suffix(".csv")
    np.savetxt(path, values, fmt="%.6g")
    return edgegas("predict", model, path, "--rate", rate_hz)


def simulated(folder, transform=lambda counts: counts, name="simulated"):
    for n in range(24):
        values = transform(Sensor(seed=n).exposure(GASES[n % 3]))
        write_recording(folder / name / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    return train(folder / name)


def states_of(events):
    return [event for event in events if event["event"] == "state"]


def clean_until_s(events):
    """When the state was clean air for the last time."""
    states = states_of(events)
    last_clean = max(n for n, state in enumerate(states) if state["state"] == "clean_air")
    return states[last_clean + 1]["time_s"]


def leaks(folder):
    """The limit is about 1.46 times clean air for these models."""
    reached, endings = [], set()
    for name, transform in {"rising": lambda v: v, "falling": lambda v: 1e7 / v}.items():
        model = simulated(folder, transform, name)
        for per_minute in (0.001, 0.002, 0.005, 0.01):
            minutes = np.arange(-5, 1 / per_minute, 1 / 60 / RATE_HZ)
            rise = np.exp(per_minute * np.maximum(minutes, 0))
            noise = np.random.default_rng(0).normal(1, 0.002, len(rise))
            events = predict(model, transform(455 * rise * noise), RATE_HZ)
            reached.append(rise[round(clean_until_s(events) * RATE_HZ)])
            endings.add(f"`{states_of(events)[-1]['reason']}`")
    yield (
        "**Simulated** leaks that change the reading by 0.1% to 1% a minute",
        f"Each is noticed before the reading has changed by a factor of {max(reached):.2f}, "
        f"and is reported as {', '.join(endings)}",
    )


def swing(folder):
    days = np.arange(30 * 86_400) / 86_400
    noise = np.random.default_rng(0).normal(1, 0.003, len(days))
    model = trained(folder, "voc6", fold_table("voc6"))
    events = predict(model, 0.5 * (1 + 0.1 * np.sin(2 * np.pi * days)) * noise, 1)
    raised = sum(state["state"] not in ("warming_up", "clean_air") for state in states_of(events))
    yield "**Simulated** clean air with a daily swing of ±10%", f"{raised} alarms in 30 days"


def blends(folder):
    """Late scans of air, blended into late ones of acetone. A log may end as its vapour changes."""
    name, period_s, count = "solvent-scans", 10.75, 1000
    model, rows = model_of(folder, name, rows_of(name)), rows_of(name)
    options = ReadOptions(("5",), time_column="1", time_unit="ms", step_column="6")
    ends = {"ambient": [], "acetone": [], "ethanol": []}
    for row in rows:
        ends[row["label"]].append(
            np.log(read_file(DATA / name / row["recording"], options).values[-40:-20])
        )
    share = np.clip(np.arange(-100, count + 400) / count, 0, 1)[:, None]
    turns = np.arange(len(share)) % 20
    falls, wrong, named = [], 0, 0
    pairs = [(air, acetone) for air in ends["ambient"] for acetone in ends["acetone"]]
    for air, acetone in pairs:
        levels = (1 - share) * air[turns] + share * acetone[turns]
        header = ",".join(["time_s", *(f"step {step}" for step in range(10))])
        table = np.c_[period_s * np.arange(len(levels)), np.exp(levels)]
        np.savetxt(folder / "blend.csv", table, delimiter=",", header=header, comments="")
        events = edgegas("predict", model, folder / "blend.csv")
        last = round(clean_until_s(events) / period_s)
        falls.append(np.exp(np.median(levels[0] - levels[last])))
        names = [event["gas"] for event in events if event["event"] == "verdict"]
        wrong += "ethanol" in names
        named += names[-1] == "acetone"
    yield (
        f"{len(pairs)} leaks of three hours, **altered** to go from real air to real acetone",
        f"Each is noticed once the readings have fallen by a factor of {min(falls):.1f} to "
        f"{max(falls):.1f}. {wrong} get a wrong name, and {named} end as acetone",
    )


def early(folder):
    """voc6, with each gas left out in turn, on each fold of the first repeat."""
    rows, known, untrained = fold_table("voc6"), [], []
    cases = [(gas, fold) for gas in sorted({row["label"] for row in rows}) for fold in "0123"]

    def events_of(case):
        gas, fold = case
        kept = [row for row in rows if row["label"] != gas and row["repeat_0"] != fold]
        files = [DATA / "voc6" / row["recording"] for row in rows if row["repeat_0"] == fold]
        return files, edgegas("predict", trained(folder, "voc6", kept), *files)

    for (gas, _), (files, events) in zip(cases, in_parallel(events_of, cases), strict=True):
        for file in files:
            verdicts = [e for e in events if e["source"] == str(file) and "gas" in e]
            names, label = [v["gas"] for v in verdicts] or [None], file.parent.name
            is_wrong = [name not in (None, label) for name in names]
            outcome = [any(is_wrong), is_wrong[-1], label in names[:-1]]
            (untrained if label == gas else known).append(outcome)
    wrong, finally_wrong, right_early = np.mean(known, axis=0)
    named, finally_named, _ = np.mean(untrained, axis=0)
    yield (
        "voc6's puffs of the gases that the model was taught",
        f"{wrong:.1%} get a wrong name early or finally, and {finally_wrong:.1%} finally. "
        f"{right_early:.1%} get the right name early",
    )
    yield (
        "voc6's puffs of a gas that it was not taught",
        f"{named:.1%} get a name early or finally, and {finally_named:.1%} finally",
    )


def shifts(folder):
    """Simulated: 36 exposures, 20 minutes apart."""
    model, smells = simulated(folder), GASES * 12
    steps = np.random.default_rng(0).choice([1.1, 1 / 1.1], len(smells))
    cases = {
        "one sudden drift of 30%": np.full(len(smells), 1.3),
        "a drift of 10% after each": np.cumprod(steps),
    }
    for case, gains in cases.items():
        sensor = Sensor(seed=77)
        takes = [sensor.exposure(gas, lead_s=600, after_s=600) for gas in smells]
        values = np.hstack([sensor.breathe(300), *map(np.multiply, takes, gains)])
        starts_s = 900 + np.cumsum([0, *map(len, takes)])[:-1] / RATE_HZ
        finals = [event for event in predict(model, values, RATE_HZ) if event.get("final")]
        names = [[v["gas"] for v in finals if abs(v["onset_s"] - s) < 15] for s in starts_s]
        right = sum(found == [gas] for found, gas in zip(names, smells, strict=True))
        wrong = sum(v["gas"] is not None for v in finals) - right
        yield (
            f"**Simulated** puffs, with {case}",
            f"{right} of {len(smells)} get the right name, and {wrong} a wrong one",
        )


def drift(folder):
    """Simulated: a continuous model, on a sensor that ages as it smells each gas in turn."""
    (folder / "records").mkdir()
    for n, gas in enumerate(GASES):
        np.savetxt(folder / "records" / f"{gas}.txt", Sensor(seed=n).record(gas, 15_000), fmt="%d")
    model = train(folder / "records", "--window", 300)
    misnamed = []
    for rounds in (10, 40, 100):
        ages = np.linspace(0, 0.8, rounds)
        takes = [Sensor(seed=n, age=a).record(g, 1200) for n, a in enumerate(ages) for g in GASES]
        events = predict(model, np.hstack(takes), RATE_HZ)
        names = [event["gas"] for event in events if event["event"] == "verdict"]
        is_wrong = [name not in (None, GASES[n // 4 % 3]) for n, name in enumerate(names)]
        due = int(next(event["time_s"] for event in events if event.get("batch_due")) // 300) + 1
        misnamed.append(np.mean(is_wrong[:due]))
    yield (
        "**Simulated** ageing at three speeds, with smells that stay",
        f"Before a batch is due, at most {max(misnamed):.1%} of verdicts name a wrong gas",
    )


def spoiling(folder):
    """A reading a minute, which doubles slowly over a day, with noise and wander."""

    def day(seed):
        random, hours = np.random.default_rng(seed), np.arange(1440) / 60
        wander = 0.02 * np.sin(hours * random.uniform(1, 3) + random.uniform(0, 6))
        level = 0.7 / (1 + np.exp((12 - hours) / 3)) + wander + random.normal(0, 0.01, len(hours))
        path, table = folder / f"day-{seed}.csv", np.c_[hours, 200 * np.exp(level)]
        np.savetxt(path, table, delimiter=",", header="hours,mq135", comments="")
        return path

    (folder / "labels.csv").write_text("start,end,label\n0,12 h,fresh\n12 h,,spoiled\n")
    model = folder / "spoiling.onnx"
    edgegas("train", day(0), "--label-ranges", folder / "labels.csv", "-o", model, "--folds", 0)
    days = [
        [e["gas"] for e in edgegas("predict", model, day(n)) if "gas" in e] for n in range(1, 6)
    ]
    changes = max(len(list(groupby(filter(None, names)))) - 1 for names in days)
    unnamed = np.mean([name is None for names in days for name in names])
    yield (
        "Five **simulated** days of food that spoils slowly",
        f"A day has at most {changes} change of name, and {unnamed:.1%} of verdicts give no name",
    )


def all_clears(folder):
    checks = (early, leaks, blends, swing, shifts, drift, spoiling)
    return [["Check", "Result"], *(row for check in checks for row in check(folder))]


TABLES = (all_clears,)
