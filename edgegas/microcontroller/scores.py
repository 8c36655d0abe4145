"""The Pi's model beside the small one, on stored windows that neither learned from."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds
from edgegas.events import Verdict
from edgegas.microcontroller.small import SmallModel
from edgegas.microcontroller.teacher import Teacher
from edgegas.model.judge import judge_all
from edgegas.model.worth import balanced_accuracy
from edgegas.training.data.examples import window_of
from edgegas.training.update.comparison import naming_of


class Shares(NamedTuple):
    """Labels count equally."""

    accuracy: float
    right: float
    wrong: float


class Scores(NamedTuple):
    windows: int
    full: Shares
    small: Shares


def held_out_scores(
    teacher: Teacher, units: int, fold_count: int, on_fold: Callable[[], None]
) -> Scores | None:
    """Both are made again without each fold. None if no group can be spared."""
    examples = teacher.examples
    labels, groups = np.transpose([(example.label, example.group) for example in examples])
    folds = assign_folds(labels, groups, fold_count)
    truth: list[str] = []
    verdicts: tuple[list[Verdict], list[Verdict]] = ([], [])
    for fold in sorted(set(folds) - {ALWAYS_TRAINED}):
        on_fold()
        full = Teacher.fitted(list(compress(examples, folds != fold)), teacher.model.card)
        windows = list(map(window_of, compress(examples, folds == fold)))
        truth += labels[folds == fold].tolist()
        models = full.model, SmallModel.of(full, units).model
        for own, model in zip(verdicts, models, strict=True):
            own += [judgement.verdict for judgement in judge_all(model, windows)]
    return Scores(len(truth), *(_shares(truth, own) for own in verdicts)) if truth else None


def _shares(truth: Sequence[str], verdicts: Sequence[Verdict]) -> Shares:
    named = naming_of(truth, [verdict.gas for verdict in verdicts])
    accuracy = balanced_accuracy(truth, [verdict.likeliest for verdict in verdicts])
    return Shares(accuracy, named.right, named.wrong)
