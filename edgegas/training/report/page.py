"""Self-contained HTML reports. The templates escape everything, so labels stay text."""

import math
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from edgegas.model.card import Card
from edgegas.model.file import ModelFile
from edgegas.model.smell_map import SmellMap
from edgegas.training.report import plots
from edgegas.training.report.advice import advice
from edgegas.training.report.breakdown import by_age, by_recording
from edgegas.training.report.channels import study_channels
from edgegas.training.report.scoring import Score
from edgegas.training.report.sittings import telling_measures

_MISSED = ""
"""Stands for the guess of an exposure that was missed. No label is empty."""
_TEMPLATES = Environment(
    loader=PackageLoader("edgegas.training.report", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["percent"] = lambda share: "–" if math.isnan(share) else f"{share:.0%}"


def score_report(title: str, score: Score, notes: Sequence[str], model: ModelFile) -> bytes:
    card = score.card
    truth = [outcome.item.label for outcome in score.outcomes]
    guesses = [outcome.likeliest or _MISSED for outcome in score.outcomes]
    matrix = confusion_matrix(truth, guesses, labels=[*card.labels, _MISSED])
    metrics = precision_recall_fscore_support(
        truth, guesses, labels=score.labels, average=None, zero_division=math.nan
    )
    return _render(
        "score.html",
        title=title,
        score=score,
        card=card,
        notes=notes,
        smell_map=SmellMap.of(*model.contents(with_store=True)),
        advice=advice(score),
        study=study_channels(score),
        confusions={label: matrix[card.labels.index(label)].tolist() for label in score.labels},
        metrics=zip(score.labels, *metrics, strict=True),
        errors=by_recording(score),
        spans=by_age(score),
        measures=[] if score.has_onsets else telling_measures(score),
    )


def watch_report(title: str, card: Card, notes: Sequence[str]) -> bytes:
    """For a watch that has no score of names."""
    return _render("watch_alone.html", title=title, card=card, notes=notes)


def history_report(title: str, card: Card) -> bytes:
    return _render("updates.html", title=title, card=card)


def _render(template: str, **values: Any) -> bytes:
    page = _TEMPLATES.get_template(template).render(plots=plots, **values)
    return page.encode(errors="replace")  # a file's name may not be Unicode
