"""Which model goes live, through the page's interface. The sensor is simulated."""

import io
import os
import re
import shlex
import shutil
import zipfile

import pytest
from device import Device
from jars import BRIEF, LEVELS, sittings, steady, write
from support import EDGEGAS, Process, edgegas, eventually, require, sh, tool


@pytest.fixture
def project(small_jars, tmp_path):
    """With the recordings that its model was trained on."""
    shutil.copy(small_jars, sittings(tmp_path / "jars", 3, frames=BRIEF) / "model.onnx")
    return tmp_path / "jars"


def names(device, label):
    device.stay(steady(LEVELS[label], 200))
    return eventually(lambda: device.view().get("gas") == label)


def test_a_model_no_better_than_chance_never_replaces_one_that_works_unasked(project):
    working = (project / "model.onnx").read_bytes()
    with Device(project) as device:
        for day, label in enumerate(LEVELS):
            others = [name for name in LEVELS if name != label]
            for other in range(2):
                name = f"{label}/day-{(day + other) % 3}/a.csv"
                assert device.label({"name": name}, others[other]) is None
        for _ in range(2):
            news = device.learn()
            assert news["kind"] == "offered"
            assert "no better than chance" in " ".join(news["losses"])
            assert (project / "model.onnx").read_bytes() == working
        device.stop()
        device.start()
        assert device.call("accept") is None
        device.news()
        nameless, earlier = device.contents()["models"]
        assert (nameless["gives_no_names"], earlier["labels"]) == (True, list(LEVELS))
        assert any("gives no names" in note["text"] for note in device.view()["notes"])
        device.call("restore", name=earlier["digest"])
        device.news()
        assert (project / "model.onnx").read_bytes() == working
        assert names(device, "tea")
        assert not device.view()["notes"]


def test_an_upload_goes_live_only_if_it_loses_nothing(project, trained, tmp_path):
    def model_of(*options):
        words = ["-o", tmp_path / "m.onnx", "--clean-label", "air", "--window", 10, "--folds", 0]
        edgegas("train", project, *words, *options).succeeded()
        return (tmp_path / "m.onnx").read_bytes()

    with Device(project) as device:
        device.stay(steady(LEVELS["air"], 30))
        assert "damaged" in device.upload(model_of()[:-1])
        too_large = device.upload(None, Content_Length="50000001")
        assert too_large == "That file is over the limit of 50 MB."
        assert "is not used, because" in device.upload(trained.read_bytes())
        losses = device.upload(model_of("--skip-labels", "tea"))["losses"]
        assert losses == ["It would no longer know tea."]
        swapped = device.upload(model_of("--rename", "tea=coffee", "--rename", "coffee=tea"))
        assert (swapped["kind"], "gets 33%" in swapped["losses"][0]) == ("offered", True)
        assert device.call("decline") is None
        assert "try again" in device.call("accept")
        assert device.upload(fewer := model_of("--column", "a,b"))["kind"] == "uploaded"
        assert device.download("model") == fewer
        assert device.standings() == {"learned": 9}


def test_a_laptop_learns_from_the_download_and_the_folder_can_move(tmp_path):
    folder = sittings(tmp_path / "jars", 2)
    with Device(folder) as device:
        assert device.call("plan", stays=True, labels=["coffee", "tea"], seconds=240) is None
        zipfile.ZipFile(io.BytesIO(device.download("recordings"))).extractall(tmp_path / "laptop")
        with Process(*EDGEGAS, *device.contents()["command"][1:], cwd=tmp_path / "laptop") as run:
            assert run.wait(200) == 0
        assert device.upload((tmp_path / "laptop/model.onnx").read_bytes())["kind"] == "uploaded"
        assert names(device, "tea")
        eventually(lambda: (folder / "recordings.csv").exists())
        assert "tea/day-1/a.csv,1" in (folder / "recordings.csv").read_text()
        edgegas("run", "--project", folder, "--web", 0).failed("another edgegas is running it")
        device.stop()

    shutil.rmtree(tmp_path / "state")
    with Device(shutil.move(folder, tmp_path / "moved"), board=tmp_path / "other") as device:
        assert device.contents()["plan"]["labels"] == ["air", "coffee", "tea"]
        assert device.standings() == {"learned": 6}
        assert "tea" in [clip["gas"] for clip in device.clips(1)]


def test_a_damaged_model_can_be_restored_and_a_copied_one_is_listed(project, ladder):
    with Device(project) as device:
        eventually(lambda: device.contents()["models"])
        shutil.copy(ladder, project / "model.onnx")
        _, first = eventually(lambda: (models := device.contents()["models"])[1:] and models)
        device.stop()
        (project / "model.onnx").write_bytes(b"damaged")
        device.start()
        assert device.call("restore", name=first["digest"]) is None
        device.news()
        assert names(device, "tea")


@pytest.mark.platforms
def test_the_whole_story_within_the_services_mounts(tmp_path, monkeypatch):
    """Everything is read-only but the unit's writable folders, as under ProtectSystem=strict."""
    require(os.geteuid() == 0, "root, to mount")
    folder, state = sittings(tmp_path / "jars", 2), tmp_path / "service"
    unit = edgegas("service", "--project", folder, "--user", "nobody").succeeded().out
    writable = [*re.findall(r'ReadWritePaths="(.*)"', unit), str(state)]
    state.mkdir()
    monkeypatch.setenv("STATE_DIRECTORY", str(state))
    monkeypatch.delenv("MPLCONFIGDIR", raising=False)
    mounts = [line.split()[1] for line in sh("cat", "/proc/self/mounts").splitlines()]
    script = "\n".join(
        [
            *(f"mount --bind {shlex.quote(path)} {shlex.quote(path)}" for path in writable),
            *(
                f"mount -o remount,bind,ro {path} 2>/dev/null || true"
                for path in mounts
                if not path.startswith(("/dev", "/proc", "/sys"))
            ),
            f'! touch /tmp/probe "$HOME/probe" {tmp_path}/probe 2>/dev/null || exit 1',
            'exec "$@"',
        ]
    )
    program = [tool("unshare"), "-m", "sh", "-ec", script, "sh", *EDGEGAS]
    with Device(folder, program=program) as device:
        assert device.call("plan", stays=True, labels=["coffee", "tea"], seconds=240) is None
        assert device.learn()["way"] == "trained"
        first = device.contents()
        assert "Balanced accuracy" in first["score"]["headline"]
        assert b"<img" in device.ask("GET", f"/{first['report']}")[1]
        assert names(device, "tea")
        assert names(device, "coffee")
        tea = next(clip for clip in device.clips(1) if clip["gas"] == "tea")
        assert device.label(tea, "tea") is None
        write(folder / "air" / "day-9" / "a.csv", steady(LEVELS["air"], 300, 99))
        assert device.learn()["way"] == "added"
        assert device.download("recordings").startswith(b"PK")
        assert device.call("restore", name=first["in_use"]) is None
        assert device.news()["kind"] == "restored"
        assert not [note for note in device.view()["notes"] if not note["is_outage"]]
