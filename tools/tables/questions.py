"""Is anything unusual, and how far gone is it?"""

import numpy as np
from common import DATA, balanced_accuracy, edgegas, gather, in_parallel, percent, trained
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeClassifier

from edgegas import Monitor
from tables.air import new_folder
from tables.answers import GRADES
from tables.steady import HOME_ENDS, rows_of

HOUR_S, DAY_S = 3600, 86_400
LEARNED_DAYS = {"Days 1 to 4": (0, 4), "Days 1 and 2": (0, 2), "Day 1": (0, 1)}
LEARNED_DAYS |= {f"Days {first + 1} and {first + 2}": (first, first + 2) for first in (4, 8, 12)}
HALVING_S, CAUGHT_WITHIN_S = 1800, 1200
LEAK_S, LEAK_SHARE, LEAK_STAYS_S = 6 * HOUR_S, 1 / 5, 7 * DAY_S
BEEF_WINDOW = 10


def exposed(model, times_s, ohms):
    """For each reading, whether the state is `exposed`."""
    states = [e for e in Monitor(model).feed(ohms, times_s - times_s[0]) if e.event == "state"]
    latest = np.searchsorted([e.time_s for e in states], times_s - times_s[0], "right") - 1
    return np.array([e.state == "exposed" for e in states])[latest]


def unusual_rooms(scratch):
    (log,) = (DATA / "rooms").rglob("*.csv")
    times_s, ohms = np.loadtxt(log, delimiter=",", skiprows=1, usecols=(0, 1)).T

    def between(first_s, end_s):
        return (first_s <= times_s) & (times_s < end_s)

    def is_halving_caught(model, start_s):
        shown = between(start_s - 6 * HOUR_S, start_s + CAUGHT_WITHIN_S)
        halved = np.where(between(start_s, start_s + HALVING_S), ohms / 2, ohms)
        return exposed(model, times_s[shown], halved[shown])[times_s[shown] >= start_s].any()

    def is_leak_held(model, start_s):
        shown = between(start_s - 6 * HOUR_S, start_s + LEAK_S + LEAK_STAYS_S)
        leaking = ohms * LEAK_SHARE ** np.clip((times_s - start_s) / LEAK_S, 0, 1)
        is_exposed = exposed(model, times_s[shown], leaking[shown])
        return is_exposed[times_s[shown] >= start_s + LEAK_S].all()

    def row(title):
        first_s, end_s = np.multiply(LEARNED_DAYS[title], DAY_S)
        learned, folder = between(first_s, end_s), new_folder(scratch)
        (folder / "room").mkdir()
        table = np.column_stack([times_s, ohms])[learned]
        np.savetxt(folder / "room/1.csv", table, "%d", ",", header="time_s,gas_ohm", comments="")
        model = folder.with_suffix(".onnx")
        edgegas("train", folder, "--clean-label", "room", "-o", model)

        tried = [part for part in (times_s < first_s, times_s >= end_s) if part.sum() > 100]
        states = [exposed(model, times_s[part], ohms[part]) for part in tried]
        alarms = sum(np.sum(np.diff(own.astype(int)) > 0) for own in states)
        days = sum(np.ptp(times_s[part]) for part in tried) / DAY_S
        starts_s = np.arange(6 * HOUR_S, times_s[-1] - HOUR_S, 2.5 * HOUR_S)
        starts_s = starts_s[(starts_s < first_s - HOUR_S) | (starts_s > end_s)]
        return [
            title,
            f"{alarms / days:.2f}",
            percent(np.hstack(states)),
            percent([is_halving_caught(model, start_s) for start_s in starts_s]),
            percent([is_leak_held(model, start_s) for start_s in starts_s[:-3:3]]),
        ]

    headings = [
        "Learned from",
        "False alarms a day",
        "Time in alarm, %",
        "Halvings caught, %",
        "Leaks caught, %",
    ]
    return [headings, *in_parallel(row, LEARNED_DAYS)]


def unusual_home(scratch):
    rows = rows_of("home")
    earlier = [r for r in rows if r["label"] == "background" and r["sitting"] <= HOME_ENDS[0]]
    model = trained(scratch, "home", earlier, "--clean-label", "background")

    def alarms(label):
        later = [r for r in rows if r["label"] == label and r["sitting"] > HOME_ENDS[0]]
        events = edgegas("predict", model, *(DATA / "home" / r["recording"] for r in later))
        return (
            f"{len({e['source'] for e in events if e.get('state') == 'exposed'})} of {len(later)}"
        )

    labels = ("background", "banana", "wine")
    return [["Smell", "Recordings with an alarm"], *([each, alarms(each)] for each in labels)]


def beef_table(grade, cut):
    """Its minutes, and then its sensors."""
    return np.loadtxt(DATA / "beef" / grade / cut, delimiter=",", skiprows=1)


def beef_windows(cuts):
    """Each window's grade and minute, and the mean and the spread of its levels."""
    rows = []
    for number, grade in enumerate(GRADES):
        for table in (beef_table(grade, cut) for cut in cuts):
            for first in range(0, len(table) - BEEF_WINDOW + 1, BEEF_WINDOW):
                levels = np.log(table[first : first + BEEF_WINDOW, 1:])
                rows.append([number, table[first, 0], *levels.mean(axis=0), *levels.std(axis=0)])
    return np.array(rows)


def beef_grades(scratch):
    """Four cuts are left out at a time, in alphabetical order."""
    cuts = sorted(path.name for path in (DATA / "beef" / GRADES[0]).iterdir())

    def lists(tested):
        """By method: each window's grade, and the grades that are listed for it."""
        learned = [cut for cut in cuts if cut not in tested]
        rows = [{"recording": f"{grade}/{cut}"} for grade in GRADES for cut in learned]
        folder = gather(new_folder(scratch), "beef", rows)
        specimens = [f"{grade}/{cut},{cut}\n" for grade in GRADES for cut in learned]
        (folder / "recordings.csv").write_text("recording,specimen\n" + "".join(specimens))
        model = folder.with_suffix(".onnx")
        edgegas("train", folder, "-o", model, "--folds", 0, "--order", ",".join(GRADES))
        own = [
            (number, [GRADES.index(label) for label in event["candidates"]])
            for number, grade in enumerate(GRADES)
            for event in edgegas("predict", model, *(DATA / "beef" / grade / c for c in tested))
            if event["event"] == "verdict"
        ]
        train, test = beef_windows(learned), beef_windows(tested)
        weights = 1 / np.bincount(train[:, 0].astype(int))[train[:, 0].astype(int)]
        trees = ExtraTreesRegressor(200, min_samples_leaf=2, random_state=0)
        numbers = trees.fit(train[:, 2:], train[:, 0], weights).predict(test[:, 2:])
        nearest = np.abs(numbers[:, None] - np.arange(len(GRADES))).argsort(axis=1)[:, :2]
        clock = DecisionTreeClassifier(max_leaf_nodes=len(GRADES), class_weight="balanced")
        by_clock = clock.fit(train[:, [1]], train[:, 0]).predict(test[:, [1]])[:, None]
        return {
            "edgegas": own,
            "Decision trees, with two guesses": zip(test[:, 0], nearest.tolist(), strict=True),
            "The cut's age alone": zip(test[:, 0], by_clock.tolist(), strict=True),
        }

    def row(title, pairs):
        truth, listed = zip(*pairs, strict=True)
        by_grade = [[own for grade, own in pairs if grade == each] for each in range(len(GRADES))]
        return [
            title,
            balanced_accuracy(truth, [own[0] if own else None for own in listed]),
            percent([np.mean([grade in own for own in by_grade[grade]]) for grade in range(4)]),
            f"{np.mean([np.mean(list(map(len, own))) for own in by_grade]):.2f}",
            percent([bool(own) and max(own) <= GRADES.index("good") for own in by_grade[-1]]),
        ]

    folds = in_parallel(lists, [cuts[n : n + 4] for n in range(0, len(cuts), 4)])
    headings = [
        "%",
        "Accuracy",
        "Right among the guesses",
        "Number of guesses",
        "Spoiled is called `good` or `excellent`",
    ]
    return [
        headings,
        *(row(title, [p for fold in folds for p in fold[title]]) for title in folds[0]),
    ]


TABLES = (unusual_rooms, unusual_home, beef_grades)
