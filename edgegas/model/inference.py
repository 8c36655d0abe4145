"""A model in memory: windows to probabilities, novelty and amounts."""

import os
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.features import families
from edgegas.features.msdl import Reservoir
from edgegas.features.views import VIEWS, Windows, sizes
from edgegas.model.card import Stage
from edgegas.model.file import ModelFile
from edgegas.model.upgrade import whole_novelty

_FATAL_ERRORS_ONLY = 4


def open_session(graph: bytes) -> Any:
    """From bytes, so that a model cannot make onnxruntime read other files."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # versions before 1.29 know only this
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # idle threads would spin
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_cpu_mem_arena = False  # it would hold on to twice what is needed
    options.log_severity_level = _FATAL_ERRORS_ONLY
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def graph_inputs(windows: Windows, stage: Stage, reservoir: Reservoir) -> dict[str, Floats]:
    blocks = families.features(windows, stage.families, reservoir)
    inputs: dict[str, Floats] = {"features": np.hstack(blocks, dtype=np.float64)}
    if stage.density_view:
        inputs["statistics"] = VIEWS[stage.density_view](windows)
    return inputs


class Model:
    def __init__(self, file: ModelFile, with_store: bool = False) -> None:
        """The store is empty unless it is asked for: only `update` has a use for it."""
        self.digest = file.digest
        try:
            self._session = open_session(file.graph)
            self._widths = {i.name: i.shape[1] for i in self._session.get_inputs() if i.shape}
            self.card, self.store = file.contents(with_store)
            self._whole_novelty = whole_novelty(file.plain_card())
            self._rehearse()
        except Exception as error:  # onnxruntime's exceptions have no common base
            raise EdgegasError(f"{file.name}: it cannot be loaded ({error}).") from error

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        return cls(ModelFile.read(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "the model") -> "Model":
        return cls(ModelFile(data, name))

    def with_only_taught(self, only_taught: bool) -> "Model":
        """That changes only what is made of the graph's answers."""
        other = copy(self)
        other.card = replace(self.card, recipe=replace(self.card.recipe, only_taught=only_taught))
        return other

    @property
    def width(self) -> int:
        """How many features a window has."""
        return int(self._widths["features"])

    def infer(self, responses: Floats, references: Floats, stage: int) -> tuple[Floats, Floats]:
        """Probabilities and novelty, for responses that are at least as long as the stage."""
        probabilities, novelty = self.infer_on(self._windows(responses, references, stage), stage)
        return probabilities, self._whole_novelty(responses, references, novelty)

    def infer_on(self, windows: Windows, stage: int) -> tuple[Floats, Floats]:
        """The graph's own probabilities and novelty."""
        inputs = graph_inputs(windows, self.card.stages[stage], self.card.reservoir)
        probabilities, novelty, *_ = self._run(stage, **inputs)
        return probabilities, novelty

    def estimate(self, responses: Floats, references: Floats, stage: int) -> Floats:
        """By window and label: the logarithm of the amount, the position, and the misfit."""
        return self._run(stage, sizes=sizes(self._windows(responses, references, stage)))[2]

    def _windows(self, responses: Floats, references: Floats, stage: int) -> Windows:
        signal = self.card.signal
        return Windows(responses[:, : signal.stages[stage]], references, signal)

    def _run(self, stage: int, **given: Floats) -> list[Floats]:
        """Names and amounts share no input, so the half that is not wanted is given zeros."""
        count = len(next(iter(given.values())))
        inputs = {name: np.zeros((count, width)) for name, width in self._widths.items()}
        return list(
            self._session.run(None, {**inputs, **given, "stage": np.array(stage, np.int64)})
        )

    def _rehearse(self) -> None:
        """A card that does not fit its graph must fail now, and not at the first exposure."""
        card = self.card
        card.require_consistent()
        ramp = np.linspace(0, 1, card.signal.window)[None, :, None]
        responses = np.repeat(ramp, len(card.signal.channels), axis=2)
        for stage in range(len(card.stages)):
            probabilities, _ = self.infer(responses, responses[:, 0], stage)
            if probabilities.shape != (1, len(card.labels)):
                raise ValueError("its labels are not those of its graph")
        if card.calibrations:
            self.estimate(responses, responses[:, 0], 0)
