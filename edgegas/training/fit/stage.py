"""Fits one stage: features to a classifier, the ensemble and a novelty distance."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from edgegas.arrays import Floats, Ints
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.model.card import Recipe
from edgegas.training.fit import embedding, ridge
from edgegas.training.fit.calibration import FLOOR, sharpen
from edgegas.training.fit.fitted import FittedStage, Projection, Scaler
from edgegas.training.fit.rows import Rows

_ENSEMBLE_SHARES = (0.1, 0.3, 0.5, 0.7)


@dataclass(frozen=True)
class StageFit:
    stage: FittedStage
    threshold: float
    usual_novelty: float
    held_out: dict[int, Floats]
    """By example, its probabilities from the fold that did not train on it."""


def fit_stage(
    blocks: list[Floats], rows: Rows, k: int, recipe: Recipe, kept: Ints | None = None
) -> StageFit:
    """`blocks` hold each family's features. The final fit is on the `kept` rows, or on all."""
    paper = recipe.name == "paper"
    final = np.arange(len(rows.y)) if kept is None else kept
    scaler = Scaler.fit(blocks, final[~rows.is_copy[final]], paper)
    widths = [block.shape[1] for block in blocks]
    scaled = scaler(np.hstack(blocks))
    parts = np.split(scaled, np.cumsum(widths)[:-1], axis=1)
    grams = [(part @ part.T).astype(np.float64) / part.shape[1] for part in parts]
    if ridge.size_is_the_label(grams, rows, k):
        plain = ~rows.is_rescaled
        return fit_stage([block[plain] for block in blocks], rows.only(plain), k, recipe)
    rows = replace(rows, responses=rows.responses[:, :0])
    chosen = ridge.Ridge(mix=(1,)) if paper else ridge.choose(grams, rows, k)
    gram = chosen.gram(grams)
    fitter = _Fitter(rows, k, recipe, chosen.recency)

    classifier_vote, ensemble_vote, distances = fitter.held_out(gram, scaled)
    if recipe.classifier == "ridge":
        scores = chosen.held_out_scores(gram, rows, k)
        factor = sharpen(scores, rows, ridge.SHARPEST)[0]
        classifier_vote = softmax(factor * scores, axis=1)
    share, sharpness, held_out = _fuse(
        classifier_vote, ensemble_vote, fitter.ensemble_shares, rows, paper
    )

    dual = embedding.embedding_dual(gram[np.ix_(final, final)], rows.y[final])
    dimensions, intercept = dual.shape[1], None
    if recipe.classifier == "ridge":
        weights = factor * chosen.dual(gram, rows, final, k)
        dual, intercept = np.hstack([dual, weights]), weights.sum(axis=0)
    spread = np.zeros((len(scaled), dual.shape[1]), np.float32)
    spread[final] = dual
    projection = Projection.of(
        scaled.T @ spread * np.repeat(chosen.shares / widths, widths)[:, None], scaler.clip
    )
    points = projection(scaled)[:, :dimensions]
    stage = FittedStage(
        class_count=k,
        scaler=scaler,
        projection=projection,
        intercept=intercept,
        estimator=fitter.estimator(scaled if paper else points, final),
        estimator_reads_embedding=not paper,
        ensemble=fitter.ensemble(points, final),
        ensemble_share=share,
        sharpness=sharpness,
        known=points[final].astype(np.float32),
        known_y=rows.y[final],
    )
    # Without a vote to go by, a window is measured against its own label.
    named = held_out.argmax(axis=1) if fitter.votes_when_held_out else rows.y
    limits = embedding.novelty_limits(distances[np.arange(len(named)), named], rows, points, paper)
    real = np.flatnonzero(rows.held_out & ~rows.is_copy)
    return StageFit(stage, *limits, {int(rows.examples[row]): held_out[row] for row in real})


@dataclass(frozen=True)
class _Fitter:
    """Fits the parts that read the embedding, on any subset of the rows."""

    rows: Rows
    class_count: int
    recipe: Recipe
    recency: float

    @property
    def ensemble_shares(self) -> tuple[float, ...]:
        if self.recipe.classifier == "ensemble":
            return (1.0,)
        as_published = self.recipe.name == "paper" and not self.rows.batches.any()
        return (0.0,) if as_published else _ENSEMBLE_SHARES

    @property
    def votes_when_held_out(self) -> bool:
        """The paper's recipe has nothing to choose, and is spared five more forests."""
        return self.ensemble_shares != (0.0,)

    def estimator(self, inputs: Floats, train: Ints) -> Any:
        if self.recipe.classifier == "rf":
            estimator = RandomForestClassifier(200, random_state=42)
        elif self.recipe.classifier == "lr":
            estimator = LogisticRegression(max_iter=2000)
        else:
            return None
        own = self.rows.only(train)
        weights = own.training_weights(self.recency) if self.votes_when_held_out else None
        return estimator.fit(inputs[train].astype(np.float32), own.y, sample_weight=weights)

    def ensemble(self, points: Floats, train: Ints) -> DriftEnsemble | None:
        if self.ensemble_shares == (0.0,):
            return None
        own, gamma = self.rows.only(train), 0.25 / max(points[train].var(axis=0).sum(), 1e-9)
        ensemble = DriftEnsemble(
            self.recipe.dimensions,
            self.recipe.pre_aging,
            c_grid=(16,),
            gamma_grid=(gamma,),
            cv=3,
            scale=False,
        )
        return ensemble.fit_batches(points[train], own.y, own.groups, own.batches)

    def held_out(self, gram: Floats, scaled: Floats) -> tuple[Floats, Floats, Floats]:
        """By row and label: the estimator's vote, the ensemble's, and the distance."""
        y, k = self.rows.y, self.class_count
        classifier_vote, ensemble_vote, distances = np.zeros((3, len(y), k))
        for train, test in self.rows.splits():
            points = gram[:, train] @ embedding.embedding_dual(gram[np.ix_(train, train)], y[train])
            for label in range(k):
                named = np.full(len(test), label)
                distances[test, label] = embedding.novelty(
                    points[test], named, points[train], y[train]
                )
            if ensemble := self.ensemble(points, train):
                ensemble_vote[np.ix_(test, ensemble.classes_)] = ensemble.predict_proba(
                    points[test]
                )
                inputs = scaled if self.recipe.name == "paper" else points
                if (estimator := self.estimator(inputs, train)) is not None:
                    classifier_vote[np.ix_(test, estimator.classes_)] = estimator.predict_proba(
                        inputs[test]
                    )
        return classifier_vote, ensemble_vote, distances


def _fuse(
    classifier_vote: Floats,
    ensemble_vote: Floats,
    shares: tuple[float, ...],
    rows: Rows,
    paper: bool,
) -> tuple[float, float | None, Floats]:
    """The ensemble's share and the sharpness that fit held-out rows best, and the result."""
    logs = {
        share: np.log(classifier_vote + share * (ensemble_vote - classifier_vote) + FLOOR)
        for share in shares
    }
    fits = {share: sharpen(log, rows, limit=5) for share, log in logs.items()}
    share = min(shares, key=lambda share: fits[share][1])
    sharpness = None if paper else fits[share][0]
    return share, sharpness, softmax((sharpness or 1) * logs[share], axis=1)
