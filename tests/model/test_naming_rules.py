"""Each of these fails with its rule switched off. The graph's answers are given, not computed."""

from dataclasses import replace

import numpy as np
import pytest
from jars import LEVELS, sittings, steady
from support import conditions, edgegas

from edgegas import Monitor
from edgegas.model.card import Certainty
from edgegas.model.drift import DriftIndicator
from edgegas.model.inference import Model
from edgegas.model.judge import Inference, Judge
from edgegas.monitor import path_for
from edgegas.samples.frames import Block
from edgegas.signal.continuous import window_of
from edgegas.signal.window import Window
from edgegas.simulation.sensor import Sensor


@pytest.fixture
def windows(model):
    """Of one exposure to the first label, at each stage."""
    readings = Sensor(seed=200).exposure(model.card.labels[0])
    steps = path_for(model.card.signal).feed_block(Block(readings[:, None]))
    return [step for step in steps if isinstance(step, Window)]


def leaning(probability):
    return Inference([probability, 1 - probability, 0], novelty=0)


def test_an_early_name_needs_more_certainty_than_a_final_one(model, windows):
    *_, early, final = windows
    assert Judge(model)(early, leaning(0.95)).verdict.gas
    assert not Judge(model)(early, leaning(0.7)).verdict.gas
    assert Judge(model)(final, leaning(0.7)).verdict.gas


def test_a_slow_recovery_is_not_held_to_a_leaks_certainty(model, windows):
    final = windows[-1]
    falling = np.interp(np.linspace(0, 1, len(final.response)), [0, 0.1, 0.7, 1], [0, 1, 1, 0.75])
    slow = replace(final, response=falling[:, None], remaining=0.75)
    held = replace(slow, response=np.minimum(slow.response, 0.75), remaining=1)
    assert Judge(model)(slow, leaning(0.7)).verdict.gas
    assert not Judge(model)(held, leaning(0.7)).verdict.gas


def test_clean_air_needs_a_majority_whatever_the_recipe(jars):
    model = Model.load(jars)
    model.card = replace(model.card, certainty=Certainty(0, 0, 0.02))
    window = window_of(0, np.log(steady(LEVELS["air"], 10)))
    assert Judge(model)(window, Inference([0.9, 0.05, 0.05], 0)).verdict.gas == "air"
    assert not Judge(model)(window, Inference([0.4, 0.3, 0.3], 0)).verdict.gas


def test_a_smell_that_reads_far_from_its_usual_level_counts_as_drift(jars):
    window = window_of(0, np.log(steady(LEVELS["air"], 10, shift=0.2)))
    assert Judge(Model.load(jars))(window, Inference([1, 0, 0], 0)).anomaly > 1


def test_a_batch_is_due_before_the_windows_are_unfamiliar(model, windows):
    indicator = DriftIndicator(model.card.signal, [0.9] * 10)
    assert indicator.add(windows[-1], 0.9)[0].batch_due


def test_a_rezero_keeps_little_of_one_windows_noise(jars):
    monitor, frames = Monitor(jars), steady(LEVELS["air"], 200)
    frames[-10:] *= 1.02
    monitor.feed(frames)
    monitor.rezero()
    kept = list(monitor.memory.zeroing.air.values())
    assert kept == pytest.approx(np.median(frames, axis=0), rel=0.012)


def test_channels_that_no_gas_moves_do_not_hide_a_slow_rise(tmp_path):
    levels = {"air": [0, 0, 0], "smoke": [1.0, 0, 0]}
    options = ["-o", tmp_path / "m.onnx", "--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", sittings(tmp_path / "data", 3, levels=levels), *options).succeeded()
    frames = steady(levels["air"], 10_000)
    frames[:, 0] *= np.exp(np.linspace(0, 0.7, len(frames)))
    assert ("exposed", "slow_rise") in conditions(Monitor(tmp_path / "m.onnx").feed(frames))
