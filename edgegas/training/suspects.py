"""Which recordings may have a wrong label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.model.judge import Judgement
from edgegas.model.store import Example
from edgegas.training.build import Built
from edgegas.training.fit.calibration import FLOOR


class Suspect(NamedTuple):
    item: Labelled
    looks_like: str

    def __str__(self) -> str:
        item = self.item
        return f"Check {item.name}: it is labelled {item.label}, and looks like {self.looks_like}."

    @property
    def pair(self) -> frozenset[str]:
        return frozenset([self.item.label, self.looks_like])


def suspects(built: Built, items: Sequence[Labelled]) -> list[Suspect]:
    """Those that mostly got one other label when they were held out."""
    windows = Counter(guess.example.source for guess in built.held_out)
    mistakes = Counter(
        (guess.example.source, guess.likeliest)
        for guess in built.held_out
        if guess.likeliest != guess.example.label
    )
    taken_for = {source: gas for (source, gas), n in mistakes.items() if n > windows[source] / 2}
    return [Suspect(item, taken_for[item.source]) for item in items if item.source in taken_for]


def suspects_in_a_batch(
    built: Built,
    items: Sequence[Labelled],
    examples: Sequence[Example],
    judgements: Sequence[Judgement],
) -> list[Suspect]:
    """In a small batch, one wrong label can make the right ones fail when they are held out.

    The old model's votes then show which it is: however aged, they lie with its true kind's.
    """
    suspected = suspects(built, items)
    confused = {suspect.pair for suspect in suspected}
    strays = [stray for stray in _strays(items, examples, judgements) if stray.pair in confused]
    explained = {stray.pair for stray in strays}
    return strays + [suspect for suspect in suspected if suspect.pair not in explained]


def _strays(
    items: Sequence[Labelled], examples: Sequence[Example], judgements: Sequence[Judgement]
) -> list[Suspect]:
    votes = defaultdict(list)
    for example, judgement in zip(examples, judgements, strict=True):
        votes[example.source].append(list(judgement.verdict.probabilities.values()))
    judged = [item for item in items if item.source in votes]
    points = np.array([np.log(np.add(votes[item.source], FLOOR)).mean(axis=0) for item in judged])
    labels = np.array([item.label for item in judged])
    strays = []
    for number, item in enumerate(judged):
        others, their_labels = np.delete(points, number, axis=0), np.delete(labels, number)
        distances = {
            label: np.linalg.norm(points[number] - np.median(others[their_labels == label], axis=0))
            for label in sorted(set(their_labels.tolist()))
        }
        nearest = min(distances, key=distances.__getitem__, default=item.label)
        if item.label in distances and nearest != item.label:
            strays.append(Suspect(item, nearest))
    return strays
