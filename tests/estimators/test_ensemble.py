import subprocess
import sys

import numpy as np
import pytest
from onnx import helper
from scipy.optimize import minimize
from skl2onnx import to_onnx
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from edgegas import DriftEnsemble
from edgegas.estimators.ensemble import couple
from edgegas.estimators.svm import fit_machines
from edgegas.model.inference import open_session
from edgegas.training.export.ensemble import ensemble_graph
from edgegas.training.export.graph import DOUBLE, IR_VERSION, Graph

SMALL = {"c_grid": (8,), "gamma_grid": (0.25,), "cv": 3}
CENTRES = np.random.default_rng(0).normal(0, 2, (12, 5))


def batch(classes, each=15, drift=0.0, seed=0):
    y = np.repeat(classes, each)
    return CENTRES[y] + drift + np.random.default_rng(seed).normal(0, 0.6, (len(y), 5)), y


@parametrize_with_checks([DriftEnsemble(**SMALL)])
def test_it_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 2, 3]])
def test_pairs_are_read_out_of_libsvm_correctly(classes):
    x, y = batch(classes)
    kernel, pairs = x @ x.T, [(i, j) for i in classes for j in classes if i < j]
    machines = fit_machines(kernel, y, 1, len(classes))
    theirs = (
        SVC(kernel="precomputed", decision_function_shape="ovo")
        .fit(kernel, y)
        .decision_function(kernel)
    )
    np.testing.assert_allclose(
        machines.decisions(kernel[:, machines.support]),
        theirs if len(pairs) > 1 else -theirs[:, None],
        atol=1e-9,
    )


def test_coupling_minimises_the_weighted_objective():
    x, y = batch([0, 1, 2, 3])
    (member,) = DriftEnsemble(**SMALL).fit(x, y).members_
    weights, point = np.linspace(0.3, 1, 6), x.mean(axis=0, keepdims=True)
    r = member.pair_probabilities(point)[0]

    def objective(p):
        terms = zip(member.pairs, weights, r, strict=True)
        return sum(w**2 * ((1 - r_ij) * p[i] - r_ij * p[j]) ** 2 for (i, j), w, r_ij in terms)

    best = minimize(
        objective,
        np.full(4, 0.25),
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-14,
    )
    np.testing.assert_allclose(couple(member, weights, point, 4)[0], best.x, atol=1e-5)


def drifted(**settings):
    ensemble = DriftEnsemble(**SMALL, **settings)
    for t in range(3):
        ensemble.partial_fit(*batch([0, 1, 2], drift=1.5 * t, seed=t))
    return ensemble


def test_the_papers_options_set_the_weights_as_published():
    plain = drifted(pooled_share=0)
    assert plain.weights_.sum() == pytest.approx(1)
    assert plain.weights_[0] < plain.weights_[2]
    assert plain.pair_weights_[0].min() < 1
    assert np.all(np.hstack(drifted(pooled_share=0, dimensions=1).pair_weights_) == 1)
    assert drifted(pooled_share=0, pre_aging=1).member_batches_ == [0, 1]
    assert drifted(pooled_share=0, pre_aging=2).weights_.std() < plain.weights_.std()


def test_a_batch_may_lack_classes_bring_one_or_be_tiny():
    names = np.array(["d", "c", "b", "a"])
    ensemble = DriftEnsemble(**SMALL)
    for seed, (classes, each) in enumerate([([0, 1, 2], 15), ([1, 3], 3), ([1], 2), ([1, 2], 2)]):
        x, y = batch(classes, each, seed=seed)
        ensemble.partial_fit(x, names[y])
    x, y = batch([0, 1, 2, 3], seed=9)
    assert ensemble.classes_.tolist() == ["a", "b", "c", "d"]
    assert ensemble.score(x, names[y]) > 0.9


def test_a_hundred_batches_stay_bounded():
    ensemble = DriftEnsemble(**SMALL, max_samples=20)
    for seed in range(100):
        ensemble.partial_fit(*batch([0, 1], 3, seed=seed))
    assert len(ensemble.members_) == 8
    assert len(ensemble.pooled_.support) <= 40


@pytest.mark.parametrize("pooled_share", [0, 0.7])
def test_onnx_computes_the_whole_ensemble(pooled_share):
    ensemble = DriftEnsemble(**SMALL, scale=False, pooled_share=pooled_share)
    for seed, classes in enumerate([range(2, 12), [0, 5], [1, 2, 3]]):
        ensemble.partial_fit(*batch(list(classes), 6, drift=seed / 2, seed=seed))
    g = Graph("ensemble")
    output = ensemble_graph(g, "x", ensemble)
    ends = [[helper.make_tensor_value_info(name, DOUBLE, None)] for name in ("x", output)]
    graph = helper.make_graph(g.nodes, "ensemble", *ends, g.constants)
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=IR_VERSION
    )
    x = batch(list(range(12)), seed=5)[0]
    (probabilities,) = open_session(model.SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(probabilities, ensemble.predict_proba(x), atol=1e-7)


def test_partial_fit_takes_classes_as_scikit_learns_does():
    ensemble = DriftEnsemble(**SMALL).partial_fit(*batch([1, 3]), [0, 1, 2, 3])
    x, y = batch([1, 3], seed=1)
    assert ensemble.classes_.tolist() == [0, 1, 2, 3]
    assert not ensemble.predict_proba(x)[:, [0, 2]].any()
    assert ensemble.score(x, y) > 0.9
    ensemble.partial_fit(*batch([0, 1, 2]), groups=np.arange(45) // 3)
    assert ensemble.score(*batch([0, 1, 2, 3], seed=2)) > 0.9
    with pytest.raises(ValueError, match="not in classes"):
        DriftEnsemble(**SMALL).partial_fit(x, y, classes=[0, 1])


@pytest.mark.parametrize("labels", [np.array(["tea", "air", "mint"]), np.array([7, 2, 5])])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_persons_own_pipeline_exports_with_skl2onnx(labels, dtype):
    random = np.random.default_rng(0)
    y = np.arange(90) % 3
    x = (np.eye(3)[y] * 3 + random.normal(size=(90, 3))).astype(dtype)
    pipeline = make_pipeline(StandardScaler(), DriftEnsemble(cv=3)).fit(x[y < 2], labels[y[y < 2]])
    pipeline[-1].partial_fit(pipeline[0].transform(x + 0.3), labels[y])
    model = to_onnx(pipeline, x[:1], options={"zipmap": False})
    names, probabilities = open_session(model.SerializeToString()).run(None, {"X": x})
    assert names.tolist() == pipeline.predict(x).tolist()
    assert probabilities == pytest.approx(pipeline.predict_proba(x), abs=1e-5)


def test_many_labels_with_few_rows_draw_no_warning():
    program = (
        "import numpy as np; from edgegas.estimators.svm import fit_machines;"
        "fit_machines(np.eye(40), np.arange(40), 1, 40)"
    )
    assert not subprocess.run([sys.executable, "-c", program], capture_output=True).stderr
