"""How often clean air or a name is claimed wrongly, through the commands.

python tools/bench_safety.py [streams] [leaks] [swing] [early] [shifts] [drift]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, edgegas, fold_table, gather

from edgegas.simulation.sensor import Sensor, write_recording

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


def voc6(folder):
    return train(gather(folder / "voc6", "voc6", fold_table("voc6")))


def simulated(folder, transform=lambda counts: counts, name="simulated"):
    for n in range(24):
        values = transform(Sensor(seed=n).exposure(GASES[n % 3]))
        write_recording(folder / name / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    return train(folder / name)


def story(events):
    states = [event for event in events if event["event"] == "state"]
    return ", ".join(f"{e['reason'] or e['state']} at {e['time_s']:.0f} s" for e in states)


def streams(folder):
    model = voc6(folder)
    for path in sorted((DATA.parent / "streams").iterdir()):
        print(f"{path.name}: {story(edgegas('predict', model, path))}")


def leaks(folder):
    """Simulated. The limit is about 1.46 times clean air for these models."""
    for name, transform in {"rising": lambda v: v, "falling": lambda v: 1e7 / v}.items():
        model = simulated(folder, transform, name)
        for per_minute in (0.001, 0.002, 0.005, 0.01):
            minutes = np.arange(-5, 1 / per_minute, 1 / 60 / RATE_HZ)
            rise = np.exp(per_minute * np.maximum(minutes, 0))
            noise = np.random.default_rng(0).normal(1, 0.002, len(rise))
            events = predict(model, transform(455 * rise * noise), RATE_HZ)
            states = [event for event in events if event["event"] == "state"]
            last_clean = max(n for n, e in enumerate(states) if e["state"] == "clean_air")
            until = rise[round(states[last_clean + 1]["time_s"] * RATE_HZ)]
            print(
                f"simulated {name} leak of {per_minute:.1%} a minute: clean air until {until:.2f} "
                f"times, and {states[-1]['reason']} at the end"
            )


def swing(folder):
    days = np.arange(30 * 86_400) / 86_400
    noise = np.random.default_rng(0).normal(1, 0.003, len(days))
    events = predict(voc6(folder), 0.5 * (1 + 0.1 * np.sin(2 * np.pi * days)) * noise, 1)
    print(f"30 simulated days with a swing of ±10%: {story(events)}")


def early(folder):
    """voc6, with each gas left out in turn, on each fold of the first repeat."""
    rows, known, untrained = fold_table("voc6"), [], []
    for gas in sorted({row["label"] for row in rows}):
        for fold in "0123":
            kept = [row for row in rows if row["label"] != gas and row["repeat_0"] != fold]
            model = train(gather(folder / f"{gas}{fold}", "voc6", kept))
            files = [DATA / "voc6" / row["recording"] for row in rows if row["repeat_0"] == fold]
            events = edgegas("predict", model, *files)
            for file in files:
                verdicts = [e for e in events if e["source"] == str(file) and "gas" in e]
                names, label = [v["gas"] for v in verdicts] or [None], file.parent.name
                is_wrong = [name not in (None, label) for name in names]
                outcome = [any(is_wrong), is_wrong[-1], names[-1] == label, label in names[:-1]]
                (untrained if label == gas else known).append(outcome)
    wrong, finally_wrong, right, right_early = 100 * np.mean(known, axis=0)
    named, finally_named, *_ = 100 * np.mean(untrained, axis=0)
    print(
        f"known gases: wrong at any stage {wrong:.1f}%, finally wrong {finally_wrong:.1f}%, "
        f"finally right {right:.1f}%, right before the last stage {right_early:.1f}%"
    )
    print(f"the untrained gas: named at any stage {named:.1f}%, finally {finally_named:.1f}%")


def shifts(folder):
    """Simulated: 36 exposures, 20 minutes apart."""
    model, smells = simulated(folder), GASES * 12
    steps = np.random.default_rng(0).choice([1.1, 1 / 1.1], len(smells))
    cases = {
        "after a step of 30%": np.full(len(smells), 1.3),
        "with a shift of 10% after each exposure": np.cumprod(steps),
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
        print(f"simulated, {case}: {right} of {len(smells)} named, {wrong} wrong names")


def drift(folder):
    """Simulated: a continuous model, on a sensor that ages as it smells each gas in turn."""
    (folder / "records").mkdir()
    for n, gas in enumerate(GASES):
        np.savetxt(folder / "records" / f"{gas}.txt", Sensor(seed=n).record(gas, 15_000), fmt="%d")
    model = train(folder / "records", "--window", 300)
    for rounds in (10, 40, 100):
        ages = np.linspace(0, 0.8, rounds)
        takes = [Sensor(seed=n, age=a).record(g, 1200) for n, a in enumerate(ages) for g in GASES]
        events = predict(model, np.hstack(takes), RATE_HZ)
        names = [event["gas"] for event in events if event["event"] == "verdict"]
        is_wrong = [name not in (None, GASES[n // 4 % 3]) for n, name in enumerate(names)]
        due = int(next(event["time_s"] for event in events if event.get("batch_due")) // 300) + 1
        print(
            f"simulated ageing over {len(names)} windows: a batch is due at window {due}, with "
            f"{np.mean(is_wrong[:due]):.1%} misnamed so far; {np.mean(is_wrong):.1%} by the end"
        )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (streams, leaks, swing, early, shifts, drift)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
