"""The model that fits a microcontroller, as an ONNX file and as the values of its C struct."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from edgegas.features.families import Family
from edgegas.microcontroller.network import Network, Table, distil
from edgegas.microcontroller.teacher import Teacher
from edgegas.model.amounts import calibration_fields
from edgegas.model.card import Card
from edgegas.model.file import pack
from edgegas.model.inference import Model
from edgegas.model.steady import smell_fields
from edgegas.model.zeroing import shift_of
from edgegas.native import Fields
from edgegas.signal.continuous import framer_fields
from edgegas.training.amounts.regression import Regression
from edgegas.training.export.graph import Graph
from edgegas.training.export.model import assemble
from edgegas.training.export.novelty import novelty_graph
from edgegas.training.export.regression import add_amounts
from edgegas.training.export.stage import Branch
from edgegas.training.fit.density import DEGREES_OF_FREEDOM, Density, StudentT
from edgegas.training.fit.novelty import Likelihood


@dataclass(frozen=True)
class SmallModel:
    card: Card
    network: Network
    likelihood: Likelihood
    regressions: dict[str, Regression]

    @classmethod
    def of(cls, teacher: Teacher, units: int) -> Self:
        """Only the classifier is new. The test for strangers and the amounts are the teacher's."""
        density = teacher.likelihood.density
        centre, whitener = density.strangers.means[0], density.strangers.whiteners[0]
        with threadpool_limits(1):  # the matrices are small
            network = distil(*teacher.lessons(), centre, whitener, units)
        rounded = Density(_rounded(density.labels), _rounded(density.strangers))
        likelihood = replace(teacher.likelihood, density=rounded)
        return cls(_card_of(teacher.model.card), network, likelihood, teacher.regressions)

    @cached_property
    def data(self) -> bytes:
        """A model file with no stored windows."""
        g = Graph("small")
        probabilities = self.network.graph(g.within("classifier"), "features")
        novelty = novelty_graph(g.within("novelty"), self.likelihood, probabilities)
        widths = dict.fromkeys(("features", "statistics"), len(self.network.centre))
        graph = assemble([Branch(g.to_proto(probabilities, novelty), g.constants, widths)])
        if self.regressions:
            add_amounts(graph, self.card.labels, [self.regressions])
        return pack(graph, self.card, ())

    @cached_property
    def model(self) -> Model:
        return Model.from_bytes(self.data)

    @cached_property
    def fields(self) -> Fields:
        """Of an `eg_model`."""
        return {"id": zlib.crc32(self.data)} | model_fields(
            self.card, self.network, self.likelihood, self.regressions
        )


def model_fields(
    card: Card, network: Network, likelihood: Likelihood, regressions: dict[str, Regression]
) -> dict[str, object]:
    signal, shift = card.signal, shift_of(card, None)
    calibrated = [_calibrated_fields(card, gas, regressions.get(gas)) for gas in card.labels]
    return {
        "labels": card.labels,
        "channel_names": [channel.name for channel in signal.channels],
        "knows_one_gas": card.knows_one_gas,
        "framer": framer_fields(signal),
        "smell": smell_fields(card),
        "shift": None if shift is None else shift.tolist(),
        "network": _network_fields(network, likelihood),
        "calibrated": calibrated if card.amount_units else None,
    }


def _card_of(card: Card) -> Card:
    """It has only the whole window's stage, and says nothing of the recordings."""
    stage, signal = card.stages[-1], replace(card.signal, stages=(card.signal.window,))
    family = Family(stage.density_view or "levels", "linear")
    stage = replace(stage, families=(family,), shares={"classifier": 1.0}, family_weights={})
    watch = card.watch and replace(card.watch, air=(), held_out_alarms=None)
    card = replace(card, watch=watch, exported_air_utc_s=card.latest_air_utc_s)
    return replace(card, signal=signal, stages=(stage,), batches=(), score={})


def _rounded(students: StudentT) -> StudentT:
    """So that the ONNX file has the very numbers that the C has."""
    whiteners = [Table.of(whitener).matrix for whitener in students.whiteners]
    return replace(students, whiteners=np.array(whiteners, np.float32))


def _table_fields(table: Table) -> Fields:
    return {"values": table.steps.ravel().tolist(), "scale": table.scale}


def _network_fields(network: Network, likelihood: Likelihood) -> Fields:
    density, distance, odds = likelihood.density, likelihood.distance_limits, likelihood.odds_limits
    assert odds is not None
    units, width = network.to_units.steps.shape
    return {
        "width": width,
        "units": units,
        "labels": len(network.label_biases),
        "centre": network.centre.tolist(),
        "to_units": _table_fields(network.to_units),
        "to_labels": _table_fields(network.to_labels),
        "unit_biases": network.unit_biases.tolist(),
        "label_biases": network.label_biases.tolist(),
        "densities": _density_fields(density.labels) + _density_fields(density.strangers),
        "freedom": DEGREES_OF_FREEDOM,
        "log_prior": density.log_prior,
        "usual_distance": float(distance.usual),
        "distance_reach": float(distance.limit - distance.usual),
        "usual_odds": np.ravel(odds.usual).tolist(),
        "odds_reach": np.ravel(odds.limit - odds.usual).tolist(),
    }


def _density_fields(students: StudentT) -> list[Fields]:
    triangle = np.tril_indices(students.width)
    parts = zip(students.means, students.whiteners, students.log_heights, strict=True)
    return [
        {
            "mean": mean.tolist(),
            "whitener": _table_fields(Table.of(whitener.T[triangle])),
            "log_height": float(log_height),
        }
        for mean, whitener, log_height in parts
    ]


def _calibrated_fields(card: Card, gas: str, regression: Regression | None) -> Fields:
    if regression is None:
        return {"unit": None}
    arrays = {name: np.ravel(value).tolist() for name, value in vars(regression).items()}
    return {
        "unit": card.amount_units[gas],
        "regression": arrays | {"intercept": float(regression.intercept)},
        "calibration": calibration_fields(card.calibrations[gas]),
    }
