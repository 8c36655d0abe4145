"""Whether one model is worse than another. A device that cannot train must tell that too."""

from collections import Counter
from collections.abc import Mapping, Sequence

from edgegas.model.card import Card

_TOLERATED_LOSS = 0.03
"""In accuracy: about what refitting on the same data can move it by."""


def balanced_accuracy(truth: Sequence[str], guesses: Sequence[str | None]) -> float:
    """The mean recall of the true labels. A guess of None is an error."""
    counts = Counter(truth)
    right = Counter(label for label, guess in zip(truth, guesses, strict=True) if label == guess)
    return sum(right[label] / count for label, count in counts.items()) / len(counts)


def is_worse(before: float, after: float, truth: Sequence[str]) -> bool:
    """By more than luck, for balanced accuracies on trials with these labels."""
    counts = Counter(truth)
    one_trials_worth = 1 / (len(counts) * min(counts.values()))
    return before - after > max(_TOLERATED_LOSS, one_trials_worth) + 1e-9


def lost_names(old: Card, new: Card, renames: Mapping[str, str]) -> list[str]:
    """In sentences. `renames` gives what the old model's labels are called now."""
    losses = []
    if lost := sorted({renames.get(label, label) for label in old.labels} - set(new.labels)):
        losses.append(f"It would no longer know {', '.join(lost)}.")
    elif old.clean_label and not new.clean_label:
        losses.append("It would no longer say when the air is clean.")
    if old.watch and not new.watch:
        losses.append("It would no longer watch for unusual air.")
    if new.gives_no_names and not old.gives_no_names:
        losses.append("It is no better than chance, so it would give no names.")
    return losses


def held_out_accuracy(card: Card) -> float | None:
    """By its last training or, if an update came after that, by the update's own test."""
    if card.only_watches:
        return None
    if len(card.batches) > 1 and card.batches[-1].added > card.retrained:
        return card.batches[-1].accuracy_after
    accuracy = card.score.get("balanced_accuracy")
    return None if accuracy is None else float(accuracy)
