"""The Pi's model beside the small one, on stored windows that neither learned from."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from edgegas.arrays import Mask
from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds
from edgegas.events import Verdict
from edgegas.features.binding import cores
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
    held_out = [folds == fold for fold in sorted(set(folds) - {ALWAYS_TRAINED})]
    if not held_out:
        return None
    full: list[Verdict] = []
    small: list[Verdict] = []
    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        verdicts = pool.map(partial(_verdicts, teacher, units), held_out)
        for _ in held_out:
            on_fold()
            of_full, of_small = next(verdicts)
            full += of_full
            small += of_small
    truth = [label for is_held_out in held_out for label in labels[is_held_out].tolist()]
    return Scores(len(truth), _shares(truth, full), _shares(truth, small))


def _verdicts(teacher: Teacher, units: int, is_held_out: Mask) -> list[list[Verdict]]:
    """What the Pi's model and the small one say of the windows that were held out from them."""
    full = Teacher.fitted(list(compress(teacher.examples, ~is_held_out)), teacher.model.card)
    windows = list(map(window_of, compress(teacher.examples, is_held_out)))
    models = full.model, SmallModel.of(full, units).model
    return [[judgement.verdict for judgement in judge_all(model, windows)] for model in models]


def _shares(truth: Sequence[str], verdicts: Sequence[Verdict]) -> Shares:
    named = naming_of(truth, [verdict.gas for verdict in verdicts])
    accuracy = balanced_accuracy(truth, [verdict.likeliest for verdict in verdicts])
    return Shares(accuracy, named.right, named.wrong)
