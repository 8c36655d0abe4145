import threading

import numpy as np
import pytest
import support
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import edgegas
from edgegas.features import reference
from edgegas.features.binding import VARIANTS, moments
from edgegas.features.convolution import Convolutions
from edgegas.features.msdl import Reservoir, paper_reservoir


def walk(seed, length):
    random = np.random.default_rng(seed)
    return np.round(500 + random.normal(0, 1, length).cumsum() + random.normal(0, 1, length))


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_matches_the_published_method(shared, variant):
    vectors = np.load(shared / "data" / "msdl-vectors.npz")
    names = [name.removesuffix("_features") for name in vectors if name.endswith("_features")]
    assert len(names) == 8
    for name in names:
        features = paper_reservoir().features(vectors[name][None], variant)[0]
        np.testing.assert_allclose(features, vectors[f"{name}_features"], atol=2e-4, rtol=0)


@given(
    seed=st.integers(0, 1000),
    units=st.integers(1, 70),
    skips=st.lists(st.integers(1, 130), min_size=1, max_size=8),
    ridge=st.sampled_from([0.5, 1, 10]),
    spare=st.integers(3, 400),
)
def test_msdl_matches_the_reference_for_any_settings(seed, units, skips, ridge, spare):
    radii = tuple(np.linspace(0.3, 0.95, len(skips)))
    reservoir = Reservoir.draw(units, tuple(skips), radii, ridge, seed=seed)
    window = walk(seed, max(skips) + spare)
    expected = reference.msdl_corr(window, reservoir)
    for variant in VARIANTS:
        features = reservoir.features(window[None], variant)[0]
        np.testing.assert_allclose(features, expected, atol=2e-4, rtol=0)


@given(seed=st.integers(0, 1000), length=st.integers(9, 400), count=st.integers(84, 1200))
def test_convolutions_are_exact_even_where_outputs_tie(seed, length, count):
    window = (walk(seed, length) - 500) / 16
    convolutions = Convolutions.learn(window[None], count, most_dilations=3)
    expected = reference.conv_shares(window, convolutions)
    for variant in VARIANTS:
        np.testing.assert_array_equal(convolutions.features(window[None], variant)[0], expected)


def test_a_batch_gives_what_its_windows_give_alone():
    windows = np.array([walk(seed, 1500) for seed in range(20)])
    alone = np.vstack([edgegas.msdl_corr(window) for window in windows])
    assert alone.shape == (20, 918)
    np.testing.assert_array_equal(edgegas.msdl_corr(np.asfortranarray(windows)), alone)


@pytest.mark.parametrize(
    ("window", "cause"),
    [(np.ones(34), "at least 35"), ([np.nan] * 50, "NaN"), ([1] * 50 + [np.inf], "infinity")],
)
def test_an_unusable_window_is_refused(window, cause):
    with pytest.raises(ValueError, match=cause):
        edgegas.msdl_corr(window)


def test_python_runs_on_while_the_kernel_works():
    worker = threading.Thread(target=edgegas.msdl_corr, args=[walk(0, 1_000_000)])
    turns = 0
    worker.start()
    while worker.is_alive():
        worker.join(0.001)
        turns += 1
    assert turns > 20


def test_the_transformer_works_in_a_pipeline():
    random, y = np.random.default_rng(0), np.arange(40) % 2
    x = np.sin(np.arange(100) * (0.2 + y[:, None])) + random.normal(0, 0.1, (40, 100))
    transformer = clone(edgegas.MsDLCorr(units=10, skips=(1, 3), radii=(0.5, 0.9)))
    pipeline = make_pipeline(transformer, LogisticRegression()).fit(x[:20], y[:20])
    assert pipeline.score(x[20:], y[20:]) == 1
    assert transformer.transform(x).shape == (40, 66)
    np.testing.assert_array_equal(edgegas.MsDLCorr().fit_transform(x), edgegas.msdl_corr(x))


def test_bench_times_every_variant_and_a_verdict(trained):
    (result,) = support.edgegas("bench", trained, "--json").objects
    assert len(result["milliseconds"]) == 2 * len(VARIANTS) + 1
    assert min(result["milliseconds"].values()) > 0


@parametrize_with_checks([edgegas.MsDLCorr(units=4, skips=(1,), radii=(0.5,))])
def test_the_transformer_is_a_scikit_learn_one(estimator, check, monkeypatch):
    """The checks' rows are too short to be windows, so each is repeated for the kernel."""
    features = Reservoir.features
    monkeypatch.setattr(Reservoir, "features", lambda self, x: features(self, np.tile(x, 4)))
    check(estimator)


def test_the_transformer_can_give_a_data_frame():
    windows = np.array([walk(seed, 50) for seed in range(3)])
    frame = edgegas.MsDLCorr().set_output(transform="pandas").fit_transform(windows)
    assert frame.columns[[0, -1]].tolist() == ["msdlcorr0", "msdlcorr917"]
    np.testing.assert_array_equal(frame, edgegas.msdl_corr(windows))


@pytest.mark.parametrize("length", [2, 3, 10, 15_000])
def test_moments_are_the_mean_and_two_logarithms_of_movement(length):
    series = 18 + np.random.default_rng(length).normal(0, 0.01, (2, 3, length))
    movements = [series.std(axis=2), np.abs(np.diff(series)).mean(axis=2)]
    expected = np.stack([series.mean(axis=2), *np.log(np.add(movements, 0.001))], axis=2)
    np.testing.assert_allclose(moments(series), expected, rtol=1e-9)
