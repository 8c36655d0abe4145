"""The package as a newcomer gets it: in a new environment, outside the checkout."""

import shutil
import sys

import pytest
from device import Device
from support import ROOT, Process, sh, spoken, tool

from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor

pytestmark = pytest.mark.platforms


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    litter = shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__")
    git = [tool("git"), "-C", shutil.copytree(ROOT, folder / "clone", ignore=litter)]
    sh(*git, "init")
    sh(*git, "add", ".")
    sh(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All")
    sh(sys.executable, "-m", "build", "--outdir", folder, folder / "clone")
    (wheel,), (sdist,) = folder.glob("*-abi3-*.whl"), folder.glob("*.tar.gz")
    return {
        "wheel": wheel.as_uri(),
        "sdist": sdist.as_uri(),
        "git": f"git+file://localhost{folder / 'clone'}",
    }


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_install_runs_without_extras_and_trains_with_them(
    sources, source, trained, nose, recordings, tmp_path
):
    sh(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "bin/python",
        "install",
        "--no-compile",
    ]
    edgegas, recording = tmp_path / "bin" / "edgegas", recordings / "acetone" / "000.csv"
    train = [edgegas, "train", recordings, "-o", "m.onnx", "--folds", 2, "--report", "r.html"]

    sh(*install, f"edgegas @ {sources[source]}")
    assert ": acetone (" in sh(edgegas, "predict", trained, recording, cwd=tmp_path)
    with (
        VirtualBoard() as board,
        Process(edgegas, "run", trained, "--port", board.port, "--json", cwd=tmp_path) as run,
    ):
        board.write(spoken(Sensor(seed=60).exposure("ethanol")))
        run.expect(final=True, gas="ethanol")
    with Process(*train, cwd=tmp_path) as refused:
        assert refused.wait() == 1
        assert "[train]" in refused.err[0]
    with Process(edgegas, "run", trained, "--web", 0, cwd=tmp_path) as refused:
        assert refused.wait() == 1
        assert "[web]" in refused.err[0]

    if source != "wheel":  # the others are built into the same wheel
        return
    sh(*install, f"edgegas[web] @ {sources[source]}")
    with Device(nose, program=[edgegas], cwd=tmp_path) as device:
        assert device.ask("GET", "/app.js")[0] == 200
        assert not device.view()["learner"]["can_learn"]
    sh(*install, f"edgegas[train] @ {sources[source]}")
    assert "Balanced accuracy" in sh(*train, cwd=tmp_path)
    assert ": acetone (" in sh(edgegas, "predict", "m.onnx", recording, cwd=tmp_path)
