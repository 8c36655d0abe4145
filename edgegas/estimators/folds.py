"""Cross-validation folds that never split a group."""

import numpy as np

from edgegas.arrays import Ints

ALWAYS_TRAINED = -1


def assign_folds(labels: Ints, groups: Ints, fold_count: int) -> Ints:
    """Each row's fold. Groups are placed so that every label spreads evenly over the folds.

    No fold gets all of a label, which would leave nothing to learn it from. A group that fits in
    no fold for that reason is always trained on.
    """
    group_ids, group_of = np.unique(groups, return_inverse=True)
    label_of = np.unique(labels, return_inverse=True)[1]
    counts = np.zeros((len(group_ids), label_of.max() + 1))
    np.add.at(counts, (group_of, label_of), 1)
    shares = counts / counts.sum(axis=0)
    order = np.random.default_rng(0).permutation(len(group_ids))
    load = np.zeros((fold_count, counts.shape[1]))
    folds = np.full(len(group_ids), ALWAYS_TRAINED)
    for group in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        is_full = (load + shares[group] > 1 - 1e-5).any(axis=1)
        if not is_full.all():
            crowding = load @ shares[group] + 1e-6 * load.sum(axis=1)
            folds[group] = np.argmin(np.where(is_full, np.inf, crowding))
            load[folds[group]] += shares[group]
    return np.asarray(folds[group_of])
