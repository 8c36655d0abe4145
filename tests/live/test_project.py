"""From an empty folder to a verdict, on the page alone. The sensor is simulated."""

import io
import itertools
import json
import os
import re
import shutil
import zipfile
from datetime import date, timedelta

import pytest
from browsing import go, press
from device import Device
from jars import LEVELS, sittings, steady, write
from playwright.sync_api import expect
from support import EDGEGAS, Process, edgegas, eventually

from edgegas.errors import EdgegasError
from edgegas.live.project.folder import Plan, ProjectFolder
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.heater import Heater
from edgegas.simulation.sensor import STRENGTHS, Sensor

OWN = {"X_Edgegas": "page"}


def picture(page, name):
    """With EDGEGAS_PICTURES set to a folder, each screen is saved there to be looked at."""
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark") if (folder := os.environ.get("EDGEGAS_PICTURES")) else ():
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)


def plan(page, kind, smells):
    page.get_by_role("radio", name=kind).check()
    page.get_by_label("The smells").fill(smells)
    press(page, "Save the plan")


def until_ready(page, give_air):
    """Returns the words of the cue."""
    while not page.locator("#go").is_visible():
        give_air()
        page.wait_for_timeout(100)
    return page.locator("#cue-text").inner_text()


def puff(page, device, sensor, is_cut_off=False):
    cue = until_ready(page, lambda: device.smell(sensor.breathe(60)))
    strength, gas = re.search(r"Have a (\w+) sample of (\w+)", cue).groups()
    press(page, "Go")
    expect(page.locator("#cue-title")).to_have_text(f"Present {gas}")
    seconds = int(re.search(r"for (\d+) s", page.locator("#cue-text").inner_text())[1])
    device.smell(sensor.breathe(seconds / 2, gas, STRENGTHS[strength]))
    if not is_cut_off:
        device.smell(sensor.breathe(seconds / 2, gas, STRENGTHS[strength]), sensor.breathe(400))
        expect(page.locator("#remark")).to_have_text(f"Saved a take of {gas}.")


def killed_and_restarted(page, device):
    device.run.process.kill()
    expect(page.locator("#lost")).to_be_visible()
    device.start()
    expect(page.locator("#lost")).to_be_hidden()


def test_a_project_of_puffs(page, tmp_path):
    sensor, folder = Sensor(seed=4, daily_swing=0.01), tmp_path / "nose"
    with Device(folder) as device:
        page.goto(device.url)
        expect(page.locator("#plan")).to_be_visible()
        device.smell(sensor.breathe(60))
        expect(page.locator("#wiring")).to_contain_text("breathe on the sensor")
        plan(page, "In puffs", "ethanol")
        expect(page.locator("#plan-problem")).to_contain_text("two gases")
        picture(page, "1-plan")
        plan(page, "In puffs", "ethanol, methane")
        expect(page.locator("#wanted")).to_have_text("20 more to record.")
        expect(page.locator("#train")).to_be_disabled()
        picture(page, "2-wanted")

        press(page, "Record")
        until_ready(page, lambda: device.smell(sensor.breathe(60)))
        picture(page, "3-ready")
        for _ in range(2):
            puff(page, device, sensor)
        puff(page, device, sensor, is_cut_off=True)
        expect(page.locator("#countdown")).to_have_text(re.compile(r"0:\d\d"))
        picture(page, "4-present")
        killed_and_restarted(page, device)
        expect(page.locator("#wanted")).to_have_text("18 more to record.")
        device.smell(sensor.breathe(900))
        press(page, "Discard")
        press(page.get_by_role("dialog"), "Discard")
        expect(page.locator("#wanted")).to_have_text("19 more to record.")
        press(page, "Record")
        for _ in range(11):
            puff(page, device, sensor)
        press(page, "Pause")

        press(page, "Train")
        expect(page.locator("#training")).to_be_visible()
        picture(page, "5-training")
        expect(page.locator("#score-text")).to_contain_text("Balanced accuracy")
        expect(page.locator("#advice")).to_contain_text("Record at least 10 exposures")
        expect(page.get_by_role("link", name="Now")).to_be_visible()
        picture(page, "6-score")
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        assert report.value.locator("img").first.evaluate("image => image.naturalWidth") > 0
        go(page, "Now")
        device.smell(sensor.breathe(300), sensor.exposure("methane", strength=1))
        expect(page.locator("#title")).to_have_text("methane")
    assert "Left out" not in edgegas("train", folder, "-o", tmp_path / "m.onnx").succeeded().err


def stay(page, device, seed):
    cue = until_ready(page, lambda: device.stay(steady(LEVELS["air"], 60, seed)))
    label = next((label for label in LEVELS if label in cue), "air")
    press(page, "Go")
    expect(page.locator("#cue-title")).to_have_text(f"Recording {label}")
    picture(page, "7-jar")
    frames = steady(LEVELS[label], 320, seed)
    for first in range(0, len(frames), 80):
        device.stay(frames[first : first + 80])
        if page.locator("#remark").is_visible():
            break
    while not page.locator("#remark").is_visible():
        device.stay(frames[:10])
        page.wait_for_timeout(600)


def test_a_project_of_jars_over_several_days(page, tmp_path):
    folder = tmp_path / "jars"
    with Device(folder) as device:
        page.goto(device.url)
        device.stay(steady(LEVELS["air"], 30))
        plan(page, "It stays", "coffee, tea")
        press(page, "Record")
        for seed in range(6):
            stay(page, device, seed)
        expect(page.locator("#wanted")).to_contain_text("Come back on 2 more days")
        picture(page, "8-day-done")

        for today in list(folder.glob("[!.]*/*/")):  # the night passes
            today.rename(today.with_name(str(date.today() - timedelta(1))))
        killed_and_restarted(page, device)
        expect(page.locator("#wanted")).to_have_text("6 more to record today.")
        device.stay(steady(LEVELS["air"], 30))
        press(page, "Record")
        for seed in range(6, 9):
            stay(page, device, seed)
        press(page, "Pause")
        press(page, "Train")
        expect(page.locator("#score-method")).to_contain_text("by sitting")
        go(page, "Now")
        device.stay(steady(LEVELS["coffee"], 400, 50))
        expect(page.locator("#title")).to_have_text("coffee")


@pytest.fixture
def recorded(tmp_path):
    """A project with three days of jars, and its device."""
    with Device(sittings(tmp_path / "jars", 3)) as device:
        assert device.call("plan", stays=True, labels=["coffee", "tea"], seconds=240) is None
        device.stay(steady(LEVELS["air"], 30))
        yield device


def after_training(device, meanwhile=None):
    assert device.call("train") is None
    assert "under way" in device.call("train")
    if meanwhile:
        device.stay(steady(LEVELS[meanwhile], 400))
        device.run.expect(gas=meanwhile)
        assert device.view()["project"]["step"]
    eventually(lambda: not device.view()["project"]["step"], 200)
    return eventually(lambda: (view := device.view()).get("updater") and view)


def test_training_again_keeps_the_earlier_model_and_the_folder_can_move(recorded, tmp_path):
    folder, first = tmp_path / "jars", after_training(recorded)["project"]["score"]["digest"]
    assert recorded.call("discard-take", name="tea/day-0/a.csv") is None
    assert after_training(recorded, meanwhile="tea")["project"]["score"]["digest"] != first
    assert (folder / "model.onnx.previous").read_bytes().endswith(first.encode())
    edgegas("run", "--project", folder, "--web", 0).failed("another edgegas is running it")
    recorded.stop()

    shutil.rmtree(tmp_path / "state")
    with Device(shutil.move(folder, tmp_path / "moved"), board=tmp_path / "other") as device:
        assert device.view()["project"]["score"]["headline"]
        assert device.call("project")["plan"]["labels"] == ["air", "coffee", "tea"]
        assert "tea" in [clip["gas"] for clip in device.clips(1)]


def test_a_laptop_trains_on_the_download_and_its_model_goes_live(recorded, trained, tmp_path):
    def upload(data, **headers):
        status, answer = recorded.ask("POST", "/api/upload/model", data, **OWN, **headers)
        return status, answer.decode()

    archive = recorded.ask("POST", "/api/download/recordings", "{}", **OWN)[1]
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "laptop")
    command = recorded.call("project")["command"][1:]
    with Process(*EDGEGAS, *command, "--folds=0", cwd=tmp_path / "laptop") as laptop:
        assert laptop.wait() == 0
    model = (tmp_path / "laptop" / "model.onnx").read_bytes()

    assert "damaged" in upload(model[:-1])[1]
    assert upload(None, Content_Length="50000001") == (413, "That file is over the limit of 50 MB.")
    assert not (tmp_path / "jars" / "model.onnx").exists()
    assert upload(model)[0] == 200
    eventually(lambda: recorded.view().get("updater"))
    recorded.stay(steady(LEVELS["tea"], 400))
    recorded.run.expect(gas="tea")
    assert "is not used, because" in upload(trained.read_bytes())[1]
    assert (tmp_path / "jars" / "model.onnx").read_bytes() == model


def test_a_failed_training_is_shown_beside_any_remark_and_its_take_can_be_found(
    page, recorded, tmp_path
):
    shutil.copy(tmp_path / "jars/air/day-0/a.csv", tmp_path / "jars/coffee/day-0/a.csv")
    page.goto(recorded.url)
    press(page, "Train")
    expect(page.locator("#training-failure")).to_contain_text("coffee/day-0/a.csv")
    expect(page.locator("#takes li")).to_have_count(9)
    expect(page.locator("#takes")).to_contain_text("coffee/day-0/a.csv")
    picture(page, "9-failed")


def test_advice_that_a_warning_repeats_is_given_once(page, tmp_path):
    for seed, (label, take) in enumerate(itertools.product(LEVELS, "ab")):
        write(tmp_path / "jars" / label / "day-0" / f"{take}.csv", steady(LEVELS[label], 300, seed))
    with Device(tmp_path / "jars") as device:
        assert device.call("plan", stays=True, labels=["coffee", "tea"], seconds=240) is None
        page.goto(device.url)
        press(page, "Train")
        warnings = eventually(lambda: device.view()["project"]["score"], 200)["warnings"]
        assert any("second sitting" in warning for warning in warnings)
        expect(page.locator("#advice li", has_text="second sitting")).to_have_count(
            1, timeout=20_000
        )


def test_a_project_keeps_to_one_sensor_and_outlasts_a_damaged_plan(tmp_path):
    def with_heater(name):
        return Channels(tuple(map(Channel, "abc")), heater=Heater.standard(name))

    folder = ProjectFolder(sittings(tmp_path, 1))
    folder.create()
    folder.set_plan(Plan(True, ("coffee", "tea"), 60))
    folder.set_sensor(with_heater("HP-354"))
    folder.set_plan(Plan(True, ("coffee",), 60))
    with pytest.raises(EdgegasError, match="320x5"):
        ProjectFolder(tmp_path).set_sensor(with_heater("HP-411"))
    with pytest.raises(EdgegasError, match="have a, b, c, and the sensor now gives a;"):
        ProjectFolder(tmp_path).set_sensor(Channels((Channel("a"),)))
    (folder.own / "project.json").write_text("")
    assert ProjectFolder(tmp_path).plan is None


def test_every_new_request_is_guarded(tmp_path):
    calls = ["project", "plan", "record", "go", "pause", "discard-take", "train"]
    paths = [*calls, "upload/model", "download/recordings", "download/model"]
    with Device(tmp_path / "open") as device:
        for path in paths:
            assert device.ask("POST", f"/api/{path}", "{}")[0] == 403
            assert device.ask("POST", f"/api/{path}", "{}", Origin="http://a.test", **OWN)[0] == 403
        assert device.ask("GET", "/report/guess")[0] == 404
        assert device.ask("POST", "/api/plan", json.dumps("x" * 5000), **OWN)[0] == 413
        (tmp_path / "precious.csv").write_text("1")
        assert "no such" in device.call("discard-take", name="../precious.csv")
        for label in ("../up", ".hidden", "model.onnx"):
            assert "name" in device.call("plan", stays=True, labels=[label], seconds=60)
    with Device(tmp_path / "locked", web="0.0.0.0:0") as device:
        assert {device.ask("POST", f"/api/{path}", "{}", **OWN)[0] for path in paths} == {401}


def test_the_demo_records_by_itself_from_nothing(page):
    with Process(*EDGEGAS, "demo", "--web", 0, "--project") as demo:
        link = eventually(lambda: re.search(r"Open (\S+)", "\n".join(demo.out)))[1]
        page.goto(link)
        expect(page.locator("#simulated")).to_contain_text("simulated")
        press(page, "Save the plan")
        press(page, "Record")
        press(page, "Go")
        expect(page.locator("#remark")).to_contain_text("Saved a take")
