import fcntl
import functools
import os
import pickle
import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from boards import SCAN_OPTIONS
from hypothesis import settings
from jars import BRIEF, GRADES, LADDER, pieces, sittings
from support import GASES, RATE_HZ, SHARED, edgegas, held_out, require, tool, write_set

from edgegas.model.inference import Model
from edgegas.simulation.sensor import Sensor, SensorArray, write_data_set, write_recording

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.platforms)


@pytest.fixture(autouse=True)
def _own_saved_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def made_once(make):
    """A fixture that the first worker to need it makes for all of them."""

    @functools.wraps(make)
    def fixture(**fixtures):
        own = fixtures["tmp_path_factory"].getbasetemp()
        common = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
        with (common / f"{make.__name__}.pickle").open("ab+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if not (made := file.read()):
                file.write(made := pickle.dumps(make(**fixtures)))
            return pickle.loads(made)

    return pytest.fixture(scope="session")(fixture)


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "the real recordings; set EDGEGAS_SHARED to their folder")
    return SHARED


@made_once
def recordings(tmp_path_factory):
    """Simulated: eight exposures of each gas, at 5 Hz."""
    folder = tmp_path_factory.mktemp("recordings")
    write_data_set(folder, GASES, 8)
    return folder


@made_once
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


@made_once
def aged(tmp_path_factory):
    """Simulated: a batch from the same sensor, much later."""
    folder = tmp_path_factory.mktemp("aged")
    write_data_set(folder, GASES, 4, seed=7, age=0.8)
    return folder


@made_once
def updated(trained, aged, tmp_path_factory):
    path = tmp_path_factory.mktemp("updated") / "nose.onnx"
    edgegas("update", trained, aged, "-o", path).succeeded()
    return path


def trained_on(transform, folder):
    """A model of the same simulated sensor, read through `transform`."""
    for n in range(15):
        values = transform(Sensor(seed=n).exposure(GASES[n % 3]))
        write_recording(folder / "data" / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    edgegas("train", folder / "data", "-o", folder / "nose.onnx", "--folds", 0).succeeded()
    return folder / "nose.onnx"


@made_once
def falling(tmp_path_factory):
    """For readings of 1e7 over the counts."""
    return trained_on(lambda counts: 1e7 / counts, tmp_path_factory.mktemp("falling"))


@made_once
def signed(tmp_path_factory):
    """For readings of the counts less 460."""
    return trained_on(lambda counts: counts - 460, tmp_path_factory.mktemp("signed"))


@made_once
def array(tmp_path_factory):
    """A model of puffs on three simulated sensors."""
    folder = tmp_path_factory.mktemp("array")
    for n, gas in enumerate(GASES * 6):
        write_recording(folder / gas / f"{n}.csv", SensorArray(3, seed=n).exposure(gas), RATE_HZ)
    edgegas("train", folder, "-o", folder / "m.onnx", "--folds", 0).succeeded()
    return folder / "m.onnx"


@made_once
def calibrated(tmp_path_factory):
    """Ethanol has amounts, and methane has none."""
    folder = tmp_path_factory.mktemp("calibrated")
    write_set(folder / "data", ["ethanol", "methane"], 12)
    edgegas("train", folder / "data", "-o", folder / "m.onnx", "--folds", 0).succeeded()
    return folder / "m.onnx"


@made_once
def records(tmp_path_factory):
    """Simulated: one long record of each gas, with no times."""
    folder = tmp_path_factory.mktemp("records")
    for n, gas in enumerate(GASES):
        np.savetxt(folder / f"{gas}.txt", Sensor(seed=n).record(gas, 15_000), fmt="%d")
    return folder


@made_once
def continuous(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("continuous") / "nose.onnx"
    edgegas("train", records, "-o", path, "--window", 300).succeeded()
    return path


@made_once
def jars_training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jars")
    options = ["-o", folder / "m.onnx", "--clean-label", "air", "--window", 10]
    return folder / "m.onnx", edgegas("train", sittings(folder / "data", 3), *options).succeeded()


@pytest.fixture(scope="session")
def jars(jars_training):
    return jars_training[0]


@made_once
def small_jars(tmp_path_factory):
    """Its store is small, so it learns more in a fraction of the time."""
    folder = sittings(tmp_path_factory.mktemp("small"), 3, frames=BRIEF)
    options = ["--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", folder, "-o", folder / "m.onnx", *options).succeeded()
    return folder / "m.onnx"


@made_once
def divided(tmp_path_factory):
    """It is of the ohms that the jars' counts give."""
    folder = sittings(tmp_path_factory.mktemp("divided"), 3)
    options = ["--clean-label", "air", "--window", 10, "--folds", 0, "--load-ohms", "10k"]
    edgegas("train", folder, "-o", folder / "m.onnx", *options).succeeded()
    return folder / "m.onnx"


@made_once
def graded(tmp_path_factory):
    folder = pieces(tmp_path_factory.mktemp("graded"), (1, 1, 1))
    options = ["--order", ",".join(GRADES), "--window", 5, "--folds", 0]
    edgegas("train", folder, "-o", folder / "m.onnx", *options).succeeded()
    return folder / "m.onnx"


@made_once
def ladder(tmp_path_factory):
    """A model whose weak smell lies on the way from clean air to its strong one."""
    folder = tmp_path_factory.mktemp("ladder")
    options = ["-o", folder / "m.onnx", "--clean-label", "air", "--window", 5, "--folds", 0]
    edgegas("train", sittings(folder / "data", 3, levels=LADDER), *options).succeeded()
    return folder / "m.onnx"


@made_once
def smoke(tmp_path_factory):
    """A model whose one smell moves only the first of three sensors."""
    levels = {"air": [0, 0, 0], "smoke": [1.0, 0, 0]}
    folder = sittings(tmp_path_factory.mktemp("smoke"), 3, levels=levels, frames=BRIEF)
    options = ["--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", folder, "-o", folder / "m.onnx", *options).succeeded()
    return folder / "m.onnx"


@made_once
def voc6_model(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("voc6") / "nose.onnx"
    edgegas("train", shared / "data" / "voc6", "-o", path, "--folds", 0).succeeded()
    return path


@made_once
def solvents(shared, tmp_path_factory):
    """Real heater scans, without their last day."""
    folder = tmp_path_factory.mktemp("solvents")
    for day in (shared / "data" / "solvent-scans").glob("*/*/"):
        if day.name == "2024-11-25":
            continue
        (folder / "data" / day.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / "data" / day.parent.name / day.name).symlink_to(day)
    options = ["-o", folder / "m.onnx", *SCAN_OPTIONS, "--clean-label", "ambient", "--folds", 0]
    edgegas("train", folder / "data", *options).succeeded()
    return folder / "m.onnx"


@made_once
def jars_export(jars, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "nose"
    edgegas("export", jars, "-o", folder, "--folds", 0).succeeded()
    return folder


@made_once
def voc6_folds(shared, tmp_path_factory):
    """For each fold, a model that was trained without it, and its files."""
    folds = []
    for fold in "0123":
        folder = tmp_path_factory.mktemp("fold")
        files = held_out(shared, "voc6", folder / "data", fold)
        edgegas("train", folder / "data", "-o", folder / "m.onnx", "--folds", 0).succeeded()
        folds.append((folder / "m.onnx", files))
    return folds


@pytest.fixture(scope="module")
def browser():
    """A name under .test leads to this machine, as a rebound one would. No other is found."""
    from playwright.sync_api import expect, sync_playwright  # only these tests need it

    flags = [
        "--disable-background-networking",
        "--disable-quic",
        "--no-proxy-server",
        "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    expect.set_options(timeout=180_000)  # an update gives way to every other test
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """A phone's screen. A script's error, or a request to any other host, fails the test."""
    context = browser.new_context(viewport={"width": 360, "height": 740})
    page, errors, hosts = context.new_page(), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    context.close()
    assert not errors
    assert all(host in (None, "127.0.0.1") or host.endswith(".test") for host in hosts)
