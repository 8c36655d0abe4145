"""Examples to a model: which features, which stages, and what the card says of them."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.features import families
from edgegas.features.binding import cores
from edgegas.features.convolution import Convolutions
from edgegas.features.families import Family, View
from edgegas.model.card import Card, Stage
from edgegas.training.data.examples import Example, capped, store_of
from edgegas.training.export.stage import Exported, export_stage, model_bytes
from edgegas.training.fit.rows import Rows
from edgegas.training.fit.stage import StageFit, fit_stage

_CONVOLUTION_FEATURES = 5040
_MOST_EXAMPLES = 2000
_VIEWS: dict[str, tuple[View, View, View]] = {
    "exposure": ("response", "response", "shape"),
    "continuous": ("centred", "centred", "standardised"),
}


@dataclass(frozen=True)
class Fitted:
    card: Card
    exported: tuple[Exported, ...]
    store: tuple[Example, ...]
    held_out: tuple[tuple[Example, str], ...]
    """Examples, with the gas that a fold which did not train on them found most probable."""

    def to_bytes(self) -> bytes:
        return model_bytes(self.exported, self.card, self.store)


def fit(examples: Sequence[Example], card: Card, choose_window: bool = False) -> Fitted:
    """Fills in the card's labels and stages. With `choose_window`, late stages may be dropped."""
    examples = capped(examples, _MOST_EXAMPLES)
    labels = tuple(sorted({example.label for example in examples}))
    signal = card.signal
    reaching = Counter(e.label for e in examples if len(e.response) >= signal.stages[-1])
    if missing := [label for label in labels if not reaching[label]]:
        raise EdgegasError(
            f"No recording of {missing[0]} lasts for the window of {signal.stages[-1]} samples "
            "after its onset; record for longer, or train with a shorter --window."
        )
    card = _guarded(replace(card, labels=labels), examples)
    # The matrices are small, so a thread for each stage beats threads within BLAS.
    with threadpool_limits(1), ThreadPoolExecutor(min(cores(), len(signal.stages))) as pool:
        fits = pool.map(partial(_fit_one, examples, card), range(len(signal.stages)))
        stages, exported, held_out = zip(*fits, strict=True)
    last = _best_stage(held_out, examples, card) if choose_window else len(stages) - 1
    kept = slice(last if signal.framing == "continuous" else 0, last + 1)
    signal = replace(signal, stages=signal.stages[kept])
    latest = {index: p for own in held_out[kept] for index, p in own.items()}
    return Fitted(
        replace(card, signal=signal, stages=stages[kept]),
        exported[kept],
        store_of(examples, signal),
        tuple((examples[index], labels[int(p.argmax())]) for index, p in latest.items()),
    )


def _fit_one(
    examples: Sequence[Example], card: Card, number: int
) -> tuple[Stage, Exported, dict[int, Floats]]:
    signal, paper = card.signal, card.recipe.name == "paper"
    vary = not paper and signal.framing == "exposure"
    rows = Rows.of(examples, card.labels, signal.stages[number], vary)
    own = (Family("reading"),) if paper else _learn_families(rows.responses[~rows.is_copy], card)
    blocks = families.features(rows.responses, own, card.reservoir, signal)
    if not paper:  # half the memory
        blocks = [block.astype(np.float32, copy=False) for block in blocks]
    # The paper never trains on its validation block.
    validation = np.array([examples[index].validation for index in rows.examples])
    kept = np.flatnonzero(~validation) if paper else None
    result = fit_stage(blocks, rows, len(card.labels), card.recipe, kept)
    features = np.hstack(blocks)
    blocks.clear()
    stage = Stage(own, result.threshold, result.usual_novelty, _shares(result, rows))
    return stage, export_stage(result.stage, features, number), result.held_out


def _learn_families(responses: Floats, card: Card) -> tuple[Family, ...]:
    reservoir_view, *views = _VIEWS[card.signal.framing]
    seen = {view: families.view(view, responses, card.signal) for view in views}
    learned = [
        Family(view, Convolutions.learn(seen[view], _CONVOLUTION_FEATURES)) for view in views
    ]
    return (Family(reservoir_view), *learned)


def _shares(result: StageFit, rows: Rows) -> dict[str, float]:
    share, ensemble = result.stage.ensemble_share, result.stage.ensemble
    shares = {"classifier": 1 - share}
    if ensemble:
        batches = np.unique(rows.batches)[ensemble.member_batches_]
        shares["all batches"] = share * ensemble.pooled_weight_
        shares |= {
            f"batch {b + 1}": share * w for b, w in zip(batches, ensemble.weights_, strict=True)
        }
    return {part: round(float(own), 4) for part, own in shares.items() if own}


def _best_stage(
    held_out: Sequence[dict[int, Floats]], examples: Sequence[Example], card: Card
) -> int:
    """The longest window, unless a shorter one has a clearly better Brier score."""
    last = len(held_out) - 1
    first = 1 if card.signal.framing == "exposure" else 0  # leaves room for an early answer
    shared = sorted(set.intersection(*map(set, held_out)))
    if len(shared) < 10:
        return last
    y = np.array([card.labels.index(examples[index].label) for index in shared])
    weights, truth = 1 / np.bincount(y)[y], np.eye(len(card.labels))[y]
    losses = [((np.array([own[i] for i in shared]) - truth) ** 2).sum(axis=1) for own in held_out]

    def advantage(stage: int) -> float:
        gains = (losses[last] - losses[stage]) * weights / weights.mean()
        return float(gains.mean() - 2 * gains.std() / np.sqrt(len(gains)) - 0.002 * (stage < last))

    return max(range(first, last + 1), key=advantage)


def _guarded(card: Card, examples: Sequence[Example]) -> Card:
    """Keeps a continuous model that was never shown clean air from naming a gas in it.

    Steady gas and clean air can differ in nothing but level, and a record of repeated exposures
    has quiet stretches that are no gas at all. Both are used only to hold back.
    """
    if card.signal.framing == "exposure" or card.clean_label:
        return card
    low, high = min(e.baseline for e in examples), max(e.baseline for e in examples)
    margin = 0.1 + (high - low) / 20
    spreads = [[e.response.std() for e in examples if e.label == label] for label in card.labels]
    liveliness = min(float(np.quantile(own, 0.75)) for own in spreads)
    return replace(card, level_range=(low - margin, high + margin), least_spread=liveliness / 5)
