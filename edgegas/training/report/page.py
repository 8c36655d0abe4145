"""Self-contained HTML reports. The page is built as a tree, so labels and file names stay text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, tostring

from edgegas.model.card import Card
from edgegas.training.report import plots
from edgegas.training.report.scoring import Score

_ENOUGH_EXPOSURES = 10
_LISTED = 200


class _Page:
    def __init__(self, title: str) -> None:
        self._root = Element("html", lang="en")
        head = SubElement(self._root, "head")
        SubElement(head, "meta", charset="utf-8")
        SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
        SubElement(head, "title").text = title
        SubElement(head, "style").text = (files(__package__) / "report.css").read_text("utf-8")
        self._body = SubElement(self._root, "body")
        self.add("h1", title)

    def add(self, tag: str, text: str, style: str = "") -> None:
        SubElement(self._body, tag, {"class": style} if style else {}).text = text

    def image(self, url: str, description: str) -> None:
        SubElement(self._body, "img", src=url, alt=description)

    def items(self, texts: Iterable[str]) -> None:
        bullets = SubElement(self._body, "ul")
        for text in texts:
            SubElement(bullets, "li").text = text

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Element]:
        table = SubElement(self._body, "table")
        for tag, cells in [("th", header), *(("td", row) for row in rows)]:
            line = SubElement(table, "tr")
            for cell in cells:
                SubElement(line, tag).text = str(cell)
        return list(table)[1:]

    def to_bytes(self) -> bytes:
        return ("<!doctype html>\n" + tostring(self._root, "unicode", method="html")).encode(
            errors="replace"
        )


def score_report(title: str, score: Score, card: Card, notes: Sequence[str]) -> bytes:
    page, shares = _Page(title), score.shares
    page.add("p", f"Balanced accuracy: {score.accuracy}. Chance is {score.chance:.0%}.", "headline")
    page.add(
        "p",
        f"That counts the most probable gas for {len(score.outcomes)} {score.unit}, scored on "
        f"{score.method}. A missed exposure is an error. When unsure, the model names no gas: it "
        f"named the right one for {shares['right']:.0%}, a wrong one for {shares['wrong']:.0%}, "
        f"and none for {shares['none']:.0%}.",
    )
    if score.warning:
        page.add("p", score.warning, "warning")
    elif score.control:
        page.add(
            "p",
            f"A control that sees only the clean air before each exposure scores {score.control}.",
        )
    page.add("h2", "What to record next")
    page.items(advice(score))
    page.add("h2", "Responses")
    page.add("p", "Each curve is measured from its own baseline. Misjudged exposures are red.")
    page.image(plots.response_curves(score, card), "Response curves by label")
    _add_tables(page, score, card)
    if card.signal.framing == "exposure":
        page.add("h2", "Accuracy against time since the onset")
        page.image(plots.accuracy_over_time(score), "Right and wrong verdicts over time")
    _add_misjudged(page, score)
    if len(card.batches) > 1:
        _add_history(page, card)
    if notes:
        page.add("h2", "Notes on the data")
        page.items(notes)
    return page.to_bytes()


def history_report(title: str, card: Card) -> bytes:
    page = _Page(title)
    _add_history(page, card)
    return page.to_bytes()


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
    return [*tips, "Record a batch on another day, and score it with `edgegas evaluate`."]


def _add_tables(page: _Page, score: Score, card: Card) -> None:
    pairs = Counter((outcome.item.label, outcome.likeliest) for outcome in score.outcomes)
    totals = Counter(outcome.item.label for outcome in score.outcomes)
    guessed = Counter(outcome.likeliest for outcome in score.outcomes)
    page.add("h2", "Confusion matrix")
    guesses = [*card.labels, None]
    lines = page.table(
        ["true gas, by most probable", *card.labels, "(missed)"],
        ([label, *(pairs[label, guess] for guess in guesses)] for label in score.labels),
    )
    for line, label in zip(lines, score.labels, strict=True):
        for cell, guess in zip(list(line)[1:], guesses, strict=True):
            colour = "31 119 180" if guess == label else "214 39 40"
            cell.set(
                "style",
                f"background: rgb({colour} / {0.6 * pairs[label, guess] / totals[label]:.2f})",
            )
    page.add("h2", "Each gas")
    page.table(
        ["gas", score.unit, "precision", "recall", "F1"],
        (
            [
                label,
                totals[label],
                f"{pairs[label, label] / guessed[label]:.0%}" if guessed[label] else "–",
                f"{pairs[label, label] / totals[label]:.0%}",
                f"{2 * pairs[label, label] / (totals[label] + guessed[label]):.0%}",
            ]
            for label in score.labels
        ),
    )


def _add_misjudged(page: _Page, score: Score) -> None:
    wrong = [outcome for outcome in score.outcomes if outcome.named != outcome.item.label]
    wrong += [outcome for outcome in score.unknown if outcome.named]
    page.add("h2", f"Misjudged or not named: {len(wrong)}")
    page.table(
        ["recording", "true gas", "most probable", "verdict"],
        (
            [
                outcome.item.name,
                outcome.item.label,
                outcome.likeliest or "–",
                outcome.named or (outcome.verdicts[-1].reason if outcome.verdicts else "no onset"),
            ]
            for outcome in wrong[:_LISTED]
        ),
    )


def _add_history(page: _Page, card: Card) -> None:
    page.add("h2", "Batches, and each part's share of a verdict")
    page.image(plots.history(card), "Accuracy before and after each update, and the parts' shares")
    page.table(
        ["batch", "added", "recordings"],
        (
            [f"{n}. {b.name}", b.added[:10], sum(b.counts.values())]
            for n, b in enumerate(card.batches, 1)
        ),
    )
