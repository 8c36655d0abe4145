"""What to record next."""

from collections import Counter

from edgegas.training.report.scoring import Score

_ENOUGH_EXPOSURES = 10
"""Of each label. With fewer, one odd recording moves its score by over ten points."""


def advice(score: Score) -> list[str]:
    counts = Counter(outcome.item.label for outcome in score.outcomes)
    confused = Counter(
        tuple(sorted((o.item.label, o.likeliest)))
        for o in score.outcomes
        if o.likeliest not in (None, o.item.label)
    )
    missed = Counter(outcome.item.label for outcome in score.outcomes if outcome.likeliest is None)
    tips = [
        f"Record more {a} and {b}, in turns: they were confused {count} times."
        for (a, b), count in confused.most_common(3)
        if count > 1
    ]
    tips += [
        f"Use a stronger sample of {label}, or more clean air before it: {count} of its "
        f"{score.unit} gave no usable response."
        for label, count in missed.most_common(3)
    ]
    if few := [label for label, count in sorted(counts.items()) if count < _ENOUGH_EXPOSURES]:
        tips.append(f"Record at least {_ENOUGH_EXPOSURES} {score.unit} each of {', '.join(few)}.")
    if score.one_sitting:
        return ["Record a second sitting of every label, on another day.", *tips]
    return [*tips, "Record a batch on another day, and score it with `edgegas evaluate`."]
