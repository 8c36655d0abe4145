"""Amounts on real recordings, and on a SIMULATED sensor that ages."""

import csv
from typing import NamedTuple

import numpy as np
from common import (
    DATA,
    edgegas,
    first_finals,
    fold_table,
    gas_of,
    in_parallel,
    percent,
    trained,
    verdicts_on,
    write_amounts,
)

from edgegas import Monitor
from edgegas.simulation.sensor import Sensor, write_recording

AGES = (0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2)


class Quality(NamedTuple):
    given: int
    errors: dict
    """By gas, the median, in %."""
    held: float
    span: float

    @property
    def error(self):
        return float(np.mean(list(self.errors.values())))


def rows_of(name):
    """With four folds: the set's own, or else dealt in turn within each strength."""
    with (DATA / name / "amounts.csv").open() as file:
        rows = list(csv.DictReader(file))
    rows.sort(key=lambda row: float(row["amount"]))
    given = {r["recording"]: r for r in fold_table("plume")} if name == "plume-array" else {}
    for number, row in enumerate(rows):
        row["label"] = row["recording"].split("/")[0]
        row["fold"] = int(given[row["recording"]]["repeat_0"]) if given else number % 4
    return rows


def held_out(scratch, name, *options):
    """Each recording's row, and its verdict from a model that did not train on it."""
    rows = rows_of(name)

    def results_of(fold):
        model = trained(scratch, name, [row for row in rows if row["fold"] != fold], *options)
        tested = [row for row in rows if row["fold"] == fold]
        return zip(tested, verdicts_on(model, name, tested), strict=True)

    return [result for fold in in_parallel(results_of, range(4)) for result in fold]


def quality(results):
    """None if no amount was given."""
    given = [(row, v["amount"]) for row, v in results if v and v["amount"]]
    if not given:
        return None
    errors = {}
    for row, amount in given:
        errors.setdefault(row["label"], []).append(abs(amount["value"] / float(row["amount"]) - 1))
    return Quality(
        len(given),
        {gas: 100 * np.median(own) for gas, own in sorted(errors.items())},
        percent([a["low"] <= float(row["amount"]) <= a["high"] for row, a in given]),
        float(np.median([a["high"] / a["low"] for _, a in given])),
    )


def amounts(scratch):
    ethanol, plume = held_out(scratch, "ethanol-strengths"), held_out(scratch, "plume-array")
    sets = {
        "ethanol-strengths": ethanol,
        "The same, with the MQ-3 alone": held_out(
            scratch, "ethanol-strengths", "--column", "mq3_kohm"
        ),
        "plume-array": plume,
        "ethanol-strengths and plume-array": ethanol + plume,
    }
    table = [
        [
            "",
            "Given an estimate",
            "Error, %",
            "True amount in range, %",
            "Range's top ÷ bottom",
        ]
    ]
    for title, results in sets.items():
        found = quality(results)
        each = ", ".join(f"{gas} {error:.0f}" for gas, error in found.errors.items())
        error = f"{found.error:.1f}" + (f": {each}" if results is plume else "")
        table.append(
            [title, f"{found.given} of {len(results)}", error, found.held, f"× {found.span:.1f}"]
        )
    return table


def one_gas(scratch):
    """Each gas alone is calibrated, and then smells the others."""
    table = [["A model of one gas", "Its own gas is recognised", "Another gas is mistaken for it"]]
    rows = rows_of("plume-array")
    for name in ("plume", "plume-array"):

        def named_by(gas, name=name):
            learned = [row for row in rows if row["label"] == gas and row["fold"]]
            tested = [row for row in rows if row not in learned]
            verdicts = verdicts_on(trained(scratch, name, learned), name, tested)
            return [
                (r["label"] == gas, bool(gas_of(v))) for r, v in zip(tested, verdicts, strict=True)
            ]

        is_own, is_named = np.vstack(in_parallel(named_by, sorted({r["label"] for r in rows}))).T
        table.append([name, *(f"{is_named[s].sum()} of {s.sum()}" for s in (is_own, ~is_own))])
    return table


def simulated(folder, count, seed, age):
    random, rows = np.random.default_rng(seed), []
    for n in range(count):
        gas, sensor = ("ethanol", "methane")[n % 2], Sensor(seed=1000 * seed + n, age=age)
        strength = np.exp(random.uniform(np.log(0.4), np.log(2.5)))
        stretches = [(15, None), (random.uniform(35, 45), gas), (45, None)]
        counts = np.hstack([sensor.breathe(*stretch, strength) for stretch in stretches])
        write_recording(folder / gas / f"{n}.csv", counts, sensor.rate_hz)
        rows.append(
            {"recording": f"{gas}/{n}.csv", "label": gas, "amount": 100 * strength, "unit": "ppm"}
        )
    return rows


def new_sensors_model(scratch):
    write_amounts(scratch / "new", simulated(scratch / "new", 30, 0, 0))
    edgegas("train", scratch / "new", "-o", scratch / "new.onnx", "--folds", 0)
    return scratch / "new.onnx"


def one_stream(model, age):
    """So that the drift indicator sees the verdicts as `run` would."""
    random, sensor = np.random.default_rng(7), Sensor(seed=7, age=age)
    monitor = Monitor(model)
    for gas in ("ethanol", "methane") * 30:
        strength = np.exp(random.uniform(np.log(0.4), np.log(2.5)))
        stretches = [(200, None), (random.uniform(35, 45), gas), (300, None)]
        counts = np.hstack([sensor.breathe(*each, strength) for each in stretches])
        events = [event.to_dict() for event in monitor.feed(counts)]
        verdict = next((event for event in events if event.get("final")), None)
        yield {"label": gas, "amount": 100 * strength}, verdict


def file_by_file(model, folder, age):
    rows = simulated(folder, 60, 1, age)
    files = [folder / row["recording"] for row in rows]
    return zip(rows, first_finals(edgegas("predict", model, *files), files), strict=True)


def as_rows(found, title=""):
    yield [f"{title}Given an estimate", *(each.given if each else 0 for each in found)]
    yield ["Error, %", *(round(each.error) if each else "" for each in found)]
    yield ["True amount in range, %", *(round(each.held) if each else "" for each in found)]


def ageing(scratch):
    model = new_sensors_model(scratch)
    live = [quality(one_stream(model, age)) for age in AGES]
    alone = [quality(file_by_file(model, scratch / f"{age}", age)) for age in AGES]
    return [
        ["Age", *map(str, AGES)],
        *as_rows(live, "**In one stream.** "),
        *as_rows(alone, "**Each in a file.** "),
    ]


def ageing_updated(scratch):
    model, ages = new_sensors_model(scratch), (0.1, 0.2, 0.4, 0.8)

    def after_updates(age):
        batch, updated = scratch / f"batch-{age}", scratch / f"{age}.onnx"
        rows = simulated(batch, 8, 11, age)
        for _ in ("without", "with"):
            edgegas("update", model, batch, "--force", "-o", updated)
            yield quality(file_by_file(updated, scratch / f"{age}", age))
            write_amounts(batch, rows)

    without, with_amounts = zip(*map(after_updates, ages), strict=True)
    return [
        ["Age", *map(str, ages)],
        *as_rows(without, "**After a batch with no amounts.** "),
        *as_rows(with_amounts, "**After a batch with eight amounts.** "),
    ]


TABLES = (amounts, one_gas, ageing, ageing_updated)
