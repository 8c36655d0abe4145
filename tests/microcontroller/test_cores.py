"""Exports of real recordings, under the sanitisers and on emulated microcontrollers."""

import pytest
from boards import SCAN_OPTIONS
from cores import HERE, agreement, cost, program, recordings_in, replayed, run
from jars import dosed_sittings
from support import edgegas

from edgegas.model.inference import Model

pytestmark = pytest.mark.platforms


def linked(folder, paths, depth):
    for path in paths:
        link = folder.joinpath(*path.parts[-depth:])
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    return folder


def trained(data, folder, *options):
    edgegas("train", data, "-o", folder / "m.onnx", "--folds", 0, *options).succeeded()
    return folder / "m.onnx"


def solvent_scans(request, data, folder):
    later = linked(folder / "test", data.glob("solvent-scans/*/2024-11-25"), 2)
    return request.getfixturevalue("solvents"), later


def home(request, data, folder):
    days = sorted(data.glob("home/*/*/"))
    early = linked(folder / "data", [day for day in days if day.name <= "2015-08-12"], 2)
    later = linked(folder / "test", [day for day in days if day.name > "2015-08-12"], 2)
    return trained(early, folder, "--clean-label", "background"), later


def smellnet(request, data, folder):
    options = ["--window", 100, "--column", "NO2,C2H5OH,VOC,CO,Alcohol,LPG"]
    return trained(data / "smellnet/train", folder, *options), data / "smellnet/test"


def amounts(request, data, folder):
    """Simulated, as no real set has amounts of a smell that stays."""
    early = dosed_sittings(folder / "data", (20, 50, 120, 300))
    model = trained(early, folder, "--clean-label", "air", "--window", 10)
    assert Model.load(model).card.calibrations
    return model, dosed_sittings(folder / "test", (10, 35, 200, 700))


@pytest.mark.parametrize("source", [solvent_scans, home, smellnet, amounts])
def test_every_core_gives_what_predict_gives_within_the_size_that_was_printed(
    request, shared, tmp_path, source
):
    full, later = source(request, shared / "data", tmp_path)
    export = tmp_path / "c"
    (printed,) = edgegas("export", full, "-o", export, "--folds", 0, "--json").objects
    model = Model.load(export / "model.onnx")
    recordings = recordings_in(later, model)
    for core in (HERE, "Cortex-M4F", "Cortex-M0+"):
        share, windows = agreement(model, recordings, replayed(export, recordings, core))
        assert share >= 0.995
        assert windows > 50
    self_check = program(export, export / "examples/self_check.c", "Cortex-M0+")
    assert "passed" in run(self_check, "Cortex-M0+")
    flash, ram, _ = cost(export, recordings[:1], "Cortex-M4F")
    assert 0.9 * printed["flash_bytes"] < flash <= printed["flash_bytes"]
    assert 0.9 * printed["ram_bytes"] < ram <= printed["ram_bytes"]


def test_it_guesses_as_well_as_the_pis_model_on_a_day_that_is_unfamiliar(shared, tmp_path):
    days = set(shared.glob("data/solvent-scans/*/*/"))
    odd = {day for day in days if day.name == "2024-11-24"}
    full = trained(linked(tmp_path / "data", days - odd, 2), tmp_path, *SCAN_OPTIONS)
    edgegas("export", full, "-o", tmp_path / "c", "--folds", 0).succeeded()
    later = linked(tmp_path / "test", odd, 2)
    scores = [
        edgegas("evaluate", m, later, "--json").objects[0]
        for m in (full, tmp_path / "c/model.onnx")
    ]
    assert scores[1]["balanced_accuracy"] > scores[0]["balanced_accuracy"] - 0.03
