"""Smells that stay, simulated as steady levels on three channels at 1 Hz."""

import numpy as np

LEVELS = {"air": [0, 0, 0], "coffee": [0.9, 0.3, 0.5], "tea": [0.3, 0.8, 0.4]}
LADDER = {"air": [0, 0, 0], "weak": [0.5, 0.3, 0.4], "strong": [1.0, 0.6, 0.8]}
GRADES = ("fresh", "stale", "spoiled")
BRIEF = 30
"""Frames in a stay, for a test that trains but does not rest on how well."""


def steady(levels, count, seed=0, shift=0.0):
    random = np.random.default_rng(seed)
    day = shift + random.normal(0, 0.02, 3)
    return 300 * np.exp(day + levels + random.normal(0, 0.01, (count, 3)))


def write(path, frames, names="a,b,c", first_s=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = np.c_[first_s + np.arange(len(frames)), frames]
    np.savetxt(path, table, fmt="%.6g", delimiter=",", header=f"time_s,{names}", comments="")
    return path


def sittings(folder, days, seed=0, shift=0.0, labels=None, levels=LEVELS, frames=300):
    for day in range(days):
        for number, label in enumerate(labels or levels):
            stay = steady(levels[label], frames, seed + 10 * day + number, shift)
            write(folder / label / f"day-{day}" / "a.csv", stay)
    return folder


def dosed(ppm, seed):
    return steady(np.log(ppm / 5) * np.array(LEVELS["coffee"]), 200, seed)


def dosed_sittings(folder, doses_ppm):
    rows = ["recording,amount (ppm)"]
    for day in range(3):
        write(folder / f"air/day-{day}/a.csv", steady(LEVELS["air"], 200, day))
        for ppm in doses_ppm:
            write(folder / f"coffee/day-{day}/{ppm}.csv", dosed(ppm, day + ppm))
            rows.append(f"coffee/day-{day}/{ppm}.csv,{ppm}")
    (folder / "amounts.csv").write_text("\n".join(rows))
    return folder


def ageing(ages):
    """The levels of a piece whose grades lie at the ages 0, 1 and 2."""
    return np.outer(np.add(ages, 1), [0.3, 0.15, 0.2])


def pieces(folder, paces, seed=0):
    """Each piece stays in a grade for as much longer as its pace says, and is recorded in part."""
    rows = ["recording,specimen"]
    for number, pace in enumerate(paces):
        for age, grade in enumerate(GRADES):
            ages = np.linspace(age - 0.4, age + 0.4, 120)
            name = f"{grade}/piece-{seed + number}.csv"
            write(folder / name, steady(ageing(ages), 120, seed + number), first_s=120 * age * pace)
            rows.append(f"{name},{seed + number}")
    (folder / "recordings.csv").write_text("\n".join(rows))
    return folder


def as_lines(frames, first=0):
    """As a board would print them."""
    rows = (f"{first + n},{a:.3f},{b:.3f},{c:.3f}\n" for n, (a, b, c) in enumerate(frames))
    return ("" if first else "time_s,a,b,c\n") + "".join(rows)
