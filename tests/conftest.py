import shutil

import pytest
from hypothesis import settings
from support import GASES, SHARED, edgegas, require

from edgegas.model.inference import Model
from edgegas.simulation.sensor import write_data_set

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_saved_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "the real recordings; set EDGEGAS_SHARED to their folder")
    return SHARED


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """Simulated: eight exposures of each gas, at 5 Hz."""
    folder = tmp_path_factory.mktemp("recordings")
    write_data_set(folder, GASES, 8)
    return folder


@pytest.fixture(scope="session")
def trained(recordings, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "nose.onnx"
    edgegas("train", recordings, "-o", path, "--folds", 0).succeeded()
    return path


@pytest.fixture(scope="session")
def model(trained):
    return Model.load(trained)


@pytest.fixture
def nose(trained, tmp_path):
    """A copy of the model that a test may change."""
    return shutil.copy(trained, tmp_path / "nose.onnx")


@pytest.fixture(scope="session")
def aged(tmp_path_factory):
    """Simulated: a batch from the same sensor, much later."""
    folder = tmp_path_factory.mktemp("aged")
    write_data_set(folder, GASES, 4, seed=7, age=0.8)
    return folder


@pytest.fixture(scope="session")
def updated(trained, aged, tmp_path_factory):
    path = tmp_path_factory.mktemp("updated") / "nose.onnx"
    edgegas("update", trained, aged, "-o", path).succeeded()
    return path
