"""How far the amounts of held-out exposures were from the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from edgegas.events import Amount
from edgegas.model.card import Card


@dataclass(frozen=True)
class AmountScore:
    gas: str
    unit: str
    named: int
    """How many exposures or windows had a known amount, and were named rightly."""
    pairs: Sequence[tuple[float, Amount]]
    """The truth and the estimate, for those that got one."""
    strength_error: float | None

    @property
    def error(self) -> float:
        return median(abs(amount.value / truth - 1) for truth, amount in self.pairs)

    @property
    def coverage(self) -> float:
        return sum(a.low <= truth <= a.high for truth, a in self.pairs) / len(self.pairs)

    @property
    def span(self) -> float:
        """The median interval, as a factor from its low end to its high one."""
        return median(amount.high / amount.low for _, amount in self.pairs)

    def __str__(self) -> str:
        if not self.pairs:
            return f"Amount of {self.gas}: none of the {self.named} that were named got one."
        strength = self.strength_error
        return (
            f"Amount of {self.gas}: off by {self.error:.0%} in the median"
            + ("" if strength is None else f", or {strength:.0%} at a strength that was left out")
            + f". {len(self.pairs)} of {self.named} got one, and its interval held the truth "
            f"{self.coverage:.0%} of the time."
        )

    def summary(self) -> dict[str, object]:
        figures = ("error", "coverage", "span", "strength_error") if self.pairs else ()
        counts = {"unit": self.unit, "named": self.named, "given": len(self.pairs)}
        return {**counts, **{name: getattr(self, name) for name in figures}}


def amount_scores(
    named: Sequence[tuple[str, float, Amount | None]], card: Card
) -> tuple[AmountScore, ...]:
    """`named` holds the gas, the true amount and the estimate, for each one named rightly."""
    scores = []
    for gas, calibration in card.calibrations.items():
        if own := [(truth, amount) for label, truth, amount in named if label == gas]:
            pairs = [(truth, amount) for truth, amount in own if amount]
            unit = card.amount_units[gas]
            scores.append(AmountScore(gas, unit, len(own), pairs, calibration.strength_error))
    return tuple(scores)
