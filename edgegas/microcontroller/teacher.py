"""The Pi's model, as the one for a microcontroller learns from it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import onnx
from onnx import numpy_helper

from edgegas.arrays import Floats
from edgegas.features.views import VIEWS, Windows
from edgegas.model.card import Card
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.store import Example, Store
from edgegas.training.amounts.regression import Regression
from edgegas.training.build import build
from edgegas.training.data.air import at_newest_air, parted_at_the_last_gas
from edgegas.training.fit.density import Density, StudentT
from edgegas.training.fit.novelty import Likelihood, Limits

_FEWEST_LESSONS = 6000
_LESSONS_OF_A_LABEL = 300
_NEARBY = 0.4
_AFAR = 3
"""Of a label's own spread. A third of the lessons lie near a window that was recorded, a third
spread as the label does, and a third as far as an unfamiliar day may."""
_LESSONS_AT_ONCE = 100
"""Each may have thousands of features."""


@dataclass(frozen=True)
class Teacher:
    model: Model
    examples: Sequence[Example]
    likelihood: Likelihood
    regressions: dict[str, Regression]

    @classmethod
    def of(cls, file: ModelFile, card: Card, store: Store) -> Self:
        """A model of an earlier format has no densities, so it is fitted again."""
        has_densities = card.stages[-1].density_view is not None
        return cls._read(file, store) if has_densities else cls.fitted(store, card)

    @classmethod
    def fitted(cls, examples: Sequence[Example], card: Card) -> Self:
        data = build(examples, card, is_kept=False).to_bytes()
        return cls._read(ModelFile(data, "the model"), examples)

    @classmethod
    def _read(cls, file: ModelFile, examples: Sequence[Example]) -> Self:
        model = Model(file)
        tensors = onnx.load_from_string(file.graph).graph.initializer
        constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
        likelihood = _likelihood(constants, f"first_{model.card.signal.window}_samples")
        fitted, _ = parted_at_the_last_gas(examples, model.card.zero_label)
        placed = at_newest_air(fitted, model.card.zero_label)
        return cls(model, placed, likelihood, _regressions(constants, model.card))

    def statistics_of(self, examples: Sequence[Example]) -> Floats:
        return VIEWS[self.model.card.stages[-1].density_view or "levels"](self.windows_of(examples))

    def lessons(self) -> tuple[Floats, Floats]:
        """Statistics such as another day may bring, and the probabilities that it gives them."""
        labels, densities = self.model.card.labels, self.likelihood.density.labels
        count = max(_LESSONS_OF_A_LABEL, _FEWEST_LESSONS // len(labels))
        spreads = np.linalg.inv(densities.whiteners)
        random = np.random.default_rng(0)
        statistics, probabilities = [], []
        for label, mean, spread in zip(labels, densities.means, spreads, strict=True):
            own = [example for example in self.examples if example.label == label]
            for _ in range(count // _LESSONS_AT_ONCE):
                drawn = [own[n] for n in random.integers(len(own), size=_LESSONS_AT_ONCE)]
                noise = random.normal(size=(len(drawn), len(mean))) @ spread
                points = self.statistics_of(drawn) + _NEARBY * noise
                points[::3] = mean + noise[::3]
                points[1::3] = mean + _AFAR * noise[1::3]
                statistics.append(points)
                probabilities.append(self._answers(drawn, points))
        return np.vstack(statistics), np.vstack(probabilities)

    def _answers(self, examples: Sequence[Example], statistics: Floats) -> Floats:
        """For windows that move as these do, and have these statistics."""
        windows = self.windows_of(examples)
        windows.moments = statistics.reshape(len(examples), -1, windows.series.shape[1])
        windows.references = windows.moments[:, 0] - windows.series.mean(axis=2)
        return self.model.infer_on(windows, len(self.model.card.stages) - 1)[0]

    def windows_of(self, examples: Sequence[Example]) -> Windows:
        responses = np.array([example.response for example in examples], np.float64)
        references = np.array([example.reference for example in examples])
        return Windows(responses, references, self.model.card.signal)


def _likelihood(constants: dict[str, Floats], stage: str) -> Likelihood:
    """By the names that training/export/novelty.py gives."""

    def constant(name: str) -> Floats:
        return constants[f"{stage}/novelty/density/{name}"]

    def students(name: str) -> StudentT:
        return StudentT(constant(f"{name}/means")[:, 0], constant(f"{name}/whiteners"))

    def limits(usual: str, reach: str) -> Limits:
        return Limits(constant(usual), constant(usual) + constant(reach))

    density = Density(students("labels"), students("strangers"))
    return Likelihood(density, limits("usual", "reach"), limits("usual_2", "reach_2"))


def _regressions(constants: dict[str, Floats], card: Card) -> dict[str, Regression]:
    """By the names that training/export/regression.py gives."""
    tables = [f"amounts/{field.name}" for field in fields(Regression)]
    return {
        gas: Regression(*(constants[table][-1, card.labels.index(gas)] for table in tables))
        for gas in card.stages[-1].calibrations
    }
