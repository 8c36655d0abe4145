"""Format 1 to the present format. Nothing else knows of format 1."""

from typing import Any

Plain = dict[str, Any]
_CHANNEL_FIELDS = (
    "lowest",
    "highest",
    "stuck_samples",
    "linear_scale",
    "direction",
    "least_step",
    "ripple",
    "weak_response",
    "clean_ceiling",
    "clean_floor",
)


def upgrade(card: Plain, store: list[Plain]) -> None:
    """Changes a decoded card and store in place. Format 1 had one channel."""
    signal = card["signal"]
    signal["channels"] = [{name: signal.pop(name) for name in _CHANNEL_FIELDS}]

    before_recovery, after_recovery = card.pop("least_probability")
    card["certainty"] = {
        "before_recovery": before_recovery,
        "after_recovery": after_recovery,
        "margin": card.pop("least_margin"),
    }
    if level_range := card.pop("level_range"):
        card["known_levels"] = {
            "lowest": level_range[:1],
            "highest": level_range[1:],
            "least_spread": card.pop("least_spread"),
        }

    for example in store:
        example["response"]["shape"].append(1)
        example["reference"] = [example.pop("baseline")]
