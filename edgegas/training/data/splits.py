"""Which recordings train a model, and which are held out to score it.

A score holds out the widest thing that the recordings allow: specimens, then later days, then
sittings, then recordings, and last the end of a label's only record.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from operator import attrgetter
from typing import Literal

import numpy as np

from edgegas.arrays import Ints
from edgegas.datasets.labelled import Labelled
from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds

_PURGED_BLOCKS = ((0, 88), (90, 118), (120, 150))
"""The paper's training, validation and test blocks, in 150ths of a record."""
_FEW_GROUPS = 6
"""Up to this many, each is held out by itself, so that every fold learns from all the others."""
_FEWEST_DAYS = 2
"""Of a label, both to learn from and to test on. One day shows nothing of how days differ."""
_NEVER_TESTED = 1 / 3
"""Of the days. A model of fewer is too unlike the one that learns from them all."""

Kind = Literal["specimens", "later days", "sittings", "groups", "recordings"]


@dataclass(frozen=True)
class Split:
    train: tuple[Labelled, ...]
    test: tuple[Labelled, ...]
    last_day: date | None = None
    """Of training, where the test is of later days."""
    further: tuple[Labelled, ...] = ()
    """The days after those of `test`. They show only how the score falls with time."""


@dataclass(frozen=True)
class Splits:
    kind: Kind
    """What is held out."""
    folds: list[Split]
    method: str

    def would_test(self, item: Labelled) -> bool:
        """For a recording that is in no fold, because nothing could be learned from it."""
        return any(
            any(tested.label == item.label for tested in fold.test)
            and (fold.last_day or date.min) < (item.day or date.max)
            for fold in self.folds
        )


def take_counts(items: Sequence[Labelled]) -> Counter[str]:
    """By label. A kit's sensors are one take."""
    return _counts(items, attrgetter("take"))


def purged(item: Labelled) -> tuple[Labelled, Labelled, Labelled]:
    """A label's only record, cut in time before any window is, with gaps between the blocks."""
    length = len(item.recording)
    train, validation, test = (
        replace(item, recording=item.recording.cut(length * first // 150, length * end // 150))
        for first, end in _PURGED_BLOCKS
    )
    return train, replace(validation, validation=True), test


def by_sitting(items: Sequence[Labelled]) -> list[Labelled]:
    """Each sitting is one group."""
    return [replace(item, group=item.sitting or item.group) for item in items]


def labels_with_one_sitting(items: Sequence[Labelled]) -> list[str]:
    """Or with a recording that does not show its sitting."""
    sittings = _counts(items, attrgetter("sitting"))
    return sorted(
        {item.label for item in items if sittings[item.label] < 2 or item.sitting is None}
    )


def regrouped(items: Sequence[Labelled]) -> list[Labelled]:
    """By the widest thing that each label has several of: specimens, groups or takes."""
    items = _with_specimens_joined(items)
    specimens, groups = _counts(items, _specimen), _counts(items, attrgetter("group"))

    def group_of(item: Labelled) -> str:
        if specimens[item.label] > 1:
            return _specimen(item)
        return item.group if groups[item.label] > 1 else item.take

    return [replace(item, group=group_of(item)) for item in items]


def _with_specimens_joined(items: Sequence[Labelled]) -> Sequence[Labelled]:
    """Those that share a sitting vouch for each other, so they count as one, unless all would."""
    names = {item.specimen: item.specimen for item in items if item.specimen}
    for sitting in _sittings([item for item in items if item.specimen]):
        met = {names[i.specimen] for i in items if i.specimen and i.sitting == sitting}
        names = {own: min(met) if name in met else name for own, name in names.items()}
    if len(set(names.values())) < 2:
        return items
    return [replace(item, specimen=item.specimen and names[item.specimen]) for item in items]


def held_out_splits(items: Sequence[Labelled], fold_count: int, is_continuous: bool) -> Splits:
    splits = (
        _by_specimen(items, fold_count)
        or _by_later_days(items, fold_count)
        or _by_group(items, fold_count, is_continuous)
        or _by_recording(items, fold_count, is_continuous)
    )
    method = splits.method
    if splits.kind != "specimens" and any(item.specimen for item in items):
        method += "; too few labels have two specimens for one to be held out"
    return replace(splits, method=method)


def split_in_time(items: Sequence[Labelled]) -> Splits:
    """For labels that have one record each."""
    early = tuple(block for item in items for block in purged(item)[:2] if block.recording.blocks)
    late = tuple(purged(item)[2] for item in items)
    return Splits("recordings", [Split(early, late)], "the last fifth of each label's only record")


def by_unit(items: Sequence[Labelled]) -> list[Split]:
    """Each half of a kit's sensors is held out in turn. There are none for one sensor."""
    units = sorted({i.recording.sensor for i in items if i.recording.sensor is not None})
    halves = [units[: len(units) // 2], units[len(units) // 2 :]] if len(units) > 1 else []
    return [
        Split(
            tuple(item for item in items if item.recording.sensor not in half),
            tuple(item for item in items if item.recording.sensor in half),
        )
        for half in halves
    ]


def _by_specimen(items: Sequence[Labelled], fold_count: int) -> Splits | None:
    named = [item for item in items if item.specimen]
    is_only_air_unnamed = len({i.label for i in items} - {i.label for i in named}) <= 1
    judged = named if is_only_air_unnamed else items
    if not named or not _suffice(_with_several(named, _specimen), judged):
        return None
    grouped = [replace(item, group=_specimen(item)) for item in items]
    folds = _folds(grouped, fold_count, one_by_one=True)
    method = f"{len(folds)}-fold cross-validation by specimen"
    if any(_sittings(fold.train) & _sittings(fold.test) for fold in folds):
        method += "; the specimens share sittings with training, so another day may score lower"
    return Splits("specimens", folds, method) if folds else None


def _by_later_days(items: Sequence[Labelled], fold_count: int) -> Splits | None:
    """Each fold learns from all days up to some date, and is tested until the next one's."""
    day_of: dict[str, date] = {}
    for item in items:
        if item.day is None:
            return None
        day_of[item.group] = min(item.day, day_of.get(item.group, date.max))
    days_of = defaultdict(set)
    for item in items:
        days_of[item.label].add(day_of[item.group])
    learned_by = {
        label: sorted(days)[_FEWEST_DAYS - 1]
        for label, days in days_of.items()
        if len(days) > _FEWEST_DAYS
    }
    if not _suffice(learned_by, items):
        return None

    ends = _ends_of_training(sorted(set(day_of.values())), sorted(learned_by.values()), fold_count)
    folds = []
    for end, next_end in zip(ends, [*ends[1:], date.max], strict=True):
        later = [
            replace(item, group=str(day_of[item.group]))
            for item in items
            if learned_by.get(item.label, date.max) <= end < day_of[item.group]
        ]
        train = tuple(item for item in items if day_of[item.group] <= end)
        test = tuple(item for item in later if item.group <= str(next_end))
        further = tuple(item for item in later if item.group > str(next_end))
        folds += [Split(train, test, end, further)] if test else []
    tested_days = _counts([item for fold in folds for item in fold.test], attrgetter("group"))
    if not _suffice([label for label, n in tested_days.items() if n >= _FEWEST_DAYS], items):
        return None
    return Splits("later days", folds, "later days, by models that were trained on earlier days")


def _ends_of_training(days: list[date], learned_by: list[date], count: int) -> list[date]:
    """Evenly spread, and one of them as soon as every label has been learned."""
    has_two_labels = days.index(learned_by[:2][-1])
    first = max(has_two_labels, int(_NEVER_TESTED * len(days)) - 1)
    places = np.linspace(first, len(days) - 1, count, endpoint=False).astype(int)
    has_all_labels = days.index(learned_by[-1])
    if has_all_labels > first:
        places[1 + np.abs(places[1:] - has_all_labels).argmin()] = has_all_labels
    return [days[place] for place in np.unique(places)]


def _by_group(items: Sequence[Labelled], fold_count: int, is_continuous: bool) -> Splits | None:
    scored = _with_several(items, attrgetter("group"))
    is_grouped = any(item.group != item.take for item in items)
    if not (is_grouped and _suffice(scored, items)):
        return None
    is_by_sitting = is_continuous and not scored & set(labels_with_one_sitting(items))
    folds = _folds(items, fold_count, one_by_one=is_by_sitting)
    method = f"{len(folds)}-fold cross-validation by {'sitting' if is_by_sitting else 'group'}"
    return Splits("sittings" if is_by_sitting else "groups", folds, method)


def _by_recording(items: Sequence[Labelled], fold_count: int, is_continuous: bool) -> Splits:
    """Where most labels of smells that stay have one record, the end of each is held out."""
    scored = _with_several(items, attrgetter("take"))
    is_cut = is_continuous and not _suffice(scored, items)
    cut = [item for item in items if is_cut and item.label not in scored]
    if not scored:
        return split_in_time(cut)

    (in_time,) = split_in_time(cut).folds
    whole = regrouped([item for item in items if not is_cut or item.label in scored])
    folds = [
        Split(in_time.train + fold.train, fold.test + (() if number else in_time.test))
        for number, fold in enumerate(_folds(whole, fold_count, one_by_one=False))
    ]
    method = f"{len(folds)}-fold cross-validation by recording"
    if lone := sorted({item.label for item in whole if item.sitting and item.group == item.take}):
        method += f"; no whole day or group could be held out for {', '.join(lone)}"
    if cut:
        labels = ", ".join(sorted({item.label for item in cut}))
        method += f"; {labels} had one usable record, split in time"
    return Splits("recordings", folds, method)


def _folds(items: Sequence[Labelled], fold_count: int, one_by_one: bool) -> list[Split]:
    """A label with one group is not tested, and is learned unless that group is held out."""
    scored = _with_several(items, attrgetter("group"))
    labels, groups = np.array([(i.label, i.group) for i in items if i.label in scored]).T
    if one_by_one and len(set(groups)) <= _FEW_GROUPS:
        numbers: Ints = np.unique(groups, return_inverse=True)[1]
    else:
        numbers = assign_folds(labels, groups, fold_count)
    folds = []
    for number in np.unique(numbers[numbers != ALWAYS_TRAINED]):
        tested = set(groups[numbers == number])
        train = tuple(item for item in items if item.group not in tested)
        test = tuple(item for item in items if item.group in tested and item.label in scored)
        folds.append(Split(train, test))
    return folds


def _suffice(labels: Collection[str], items: Sequence[Labelled]) -> bool:
    """Whether a score of these labels can stand for the model: two of them, and half of all."""
    count = len({item.label for item in items})
    return len(labels) >= max(min(count, 2), count / 2)


def _with_several(items: Sequence[Labelled], key: Callable[[Labelled], object]) -> set[str]:
    return {label for label, count in _counts(items, key).items() if count > 1}


def _counts(items: Sequence[Labelled], key: Callable[[Labelled], object]) -> Counter[str]:
    return Counter(label for label, _ in {(item.label, key(item)) for item in items})


def _specimen(item: Labelled) -> str:
    """What has none, such as clean air, goes by its group."""
    return f"specimen {item.specimen}" if item.specimen else item.group


def _sittings(items: Sequence[Labelled]) -> set[str]:
    return {item.sitting for item in items if item.sitting}
