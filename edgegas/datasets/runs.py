"""A long labelled log, as one recording for each run of a label and an amount."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from edgegas.datasets.amounts_table import stated_amount
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError, naming
from edgegas.reading import quantities
from edgegas.samples.frames import Recording
from edgegas.samples.labels import label_key

_FEWEST_IN_A_STEP = 3
"""Frames. An amount that changes sooner than this is another instrument's reading."""


@dataclass(frozen=True)
class _Run:
    first: int
    end: int
    key: str
    amount: str


def runs_in(log: Recording, name: str, clean_label: str | None) -> Iterator[Labelled]:
    """Each has the clean air around it as lead-in and recovery."""
    labels, runs = log.labels or (), _runs(log)
    is_clean = [run.key in ("", label_key(clean_label or "")) for run in runs]
    mark = quantities.decimal_mark(run.amount for run in runs)
    usual_unit = quantities.only_unit(run.amount for run in runs)
    seen: Counter[str] = Counter()
    for i, run in enumerate(runs):
        if not run.key:
            continue
        first, end = run.first, run.end
        if not is_clean[i] and i > 0 and is_clean[i - 1]:
            first = 0 if i == 1 else (runs[i - 1].first + run.first) // 2
        if not is_clean[i] and i + 1 < len(runs) and is_clean[i + 1]:
            end = runs[i + 1].end
        seen[run.key] += 1
        # A kit's sensors finish their scans at different times, so their rows differ.
        place = run.first + 1 if log.sensor is None else f"{run.key} {seen[run.key]}"
        item = Labelled.of(f"{name}:{place}", labels[run.first], log.cut(first, end))
        row = f"{log.source}, row {run.first + 1} of its readings"
        with naming(row):
            amount = stated_amount(run.amount, mark, item.label, clean_label, usual_unit)
        yield replace(item, core=log.cut(run.first, run.end), amount=amount, amount_place=row)


def labelled_by_amounts(log: Recording, gas: str, clean_label: str | None) -> Recording:
    """For a log of one gas with no label column. An amount of zero, or none, is clean air."""
    texts = log.amounts or ()
    is_gas = {
        text: any(digit in quantities.split(text)[0] for digit in "123456789") for text in texts
    }
    return replace(log, labels=tuple(gas if is_gas[text] else clean_label or "" for text in texts))


def _runs(log: Recording) -> list[_Run]:
    runs: list[_Run] = []
    for key, frames in groupby(map(label_key, log.labels or ())):
        first = runs[-1].end if runs else 0
        end = first + sum(1 for _ in frames)
        runs += _steps(log, _Run(first, end, key, "")) if key else [_Run(first, end, key, "")]
    return runs


def _steps(log: Recording, run: _Run) -> list[_Run]:
    """A run, split where its amount changes. An amount holds until the next one is written."""
    texts = (log.amounts or ())[run.first : run.end]
    steps = [run]
    for frame, text in enumerate(texts, run.first):
        if text and not steps[-1].amount:
            steps[-1] = replace(steps[-1], amount=text)
        elif text and text not in (steps[-1].amount, quantities.split(steps[-1].amount)[0]):
            steps[-1] = replace(steps[-1], end=frame)
            steps.append(_Run(frame, run.end, run.key, text))
    if len(steps) > 1 and median(step.end - step.first for step in steps) < _FEWEST_IN_A_STEP:
        raise EdgegasError(
            f"{log.source}: from row {run.first + 1} of its readings, the amount changes from row "
            "to row; give one amount for each exposure or step."
        )
    return steps
