"""Several sensors in one chamber, simulated."""

import json

import numpy as np
import pytest
from support import EDGEGAS, GASES, RATE_HZ, conditions, edgegas, gases, sh, spoken

from edgegas import Monitor
from edgegas.board import protocol
from edgegas.events import State
from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions
from edgegas.reading.stream import StreamDecoder
from edgegas.samples.channels import Channel, Channels
from edgegas.simulation.sensor import SensorArray

NAMES = ["mq3", "mq135", "tgs2602"]


def write(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    times_s = np.arange(len(next(iter(columns.values())))) / RATE_HZ
    header = ",".join(["time_s", *columns])
    table = np.column_stack([times_s, *columns.values()])
    np.savetxt(path, table, fmt="%.10g", delimiter=",", header=header, comments="")
    return path


def exposure(gas, seed):
    """The third sensor's reading falls in gas."""
    frames = SensorArray(3, seed=seed).exposure(gas)
    frames[:, 2] = np.rint(1e6 / frames[:, 2])
    return frames


def named(frames):
    return dict(zip(NAMES, frames.T, strict=True))


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("array")
    for n in range(18):
        frames = exposure(GASES[n % 3], seed=n)
        rows = np.arange(len(frames))
        others = {"spare": 0 * rows, "packet": 7 + rows, "temperature": 21 + np.sin(rows / 90)}
        write(folder / "data" / GASES[n % 3] / f"{n}.csv", named(frames) | others)
    options = ["-o", folder / "m.onnx", "--folds", 2, "--report", folder / "report.html"]
    return folder, edgegas("train", folder / "data", *options).succeeded()


@pytest.fixture
def array(training):
    return training[0] / "m.onnx"


def test_the_working_sensors_are_chosen_and_the_rest_are_named(training, array):
    assert list(Monitor(array).channels) == NAMES
    assert "spare" in training[1].err


def test_the_report_has_a_row_for_each_channel(training):
    page = (training[0] / "report.html").read_text()
    assert all(f"<td>{name}</td>" in page for name in NAMES)
    assert "does as well" in page


def test_each_gas_is_named_and_an_untrained_one_is_not(array):
    for seed, gas in enumerate([*GASES, "toluene"], 50):
        monitor = Monitor(array)
        events = monitor.feed(exposure(gas, seed)) + monitor.finish()
        assert gases(events) == [gas if gas in GASES else None]


def test_a_puff_is_one_exposure_while_some_channels_still_recover_from_the_last(array):
    sensors, presented = SensorArray(3, seed=63), [*GASES, *reversed(GASES)] * 2
    frames = np.vstack([sensors.exposure(gas, after_s=75) for gas in presented])
    frames[:, 2] = np.rint(1e6 / frames[:, 2])
    monitor = Monitor(array)
    verdicts = gases(monitor.feed(frames) + monitor.finish())
    assert len(verdicts) == len(presented)
    assert all(gas in (truth, None) for gas, truth in zip(verdicts, presented, strict=True))
    assert verdicts.count(None) <= 2


def test_channels_in_another_order_give_the_same_events(array, tmp_path):
    columns = named(exposure("ethanol", 60))
    straight = edgegas("predict", array, write(tmp_path / "a.csv", columns), "--json").objects
    turned = dict(reversed(columns.items()))
    assert (
        edgegas("predict", array, write(tmp_path / "a.csv", turned), "--json").objects == straight
    )
    assert "ethanol" in [event.get("gas") for event in straight]


def test_a_missing_channel_is_refused_by_name(array, tmp_path):
    columns = named(exposure("ethanol", 60))
    del columns["mq135"]
    edgegas("predict", array, write(tmp_path / "a.csv", columns)).failed("mq135")


@pytest.mark.parametrize("reading", [np.nan, 0, 4095, 500])
def test_a_channel_that_fails_is_a_fault_that_names_it_and_no_gas(array, reading):
    sensors = SensorArray(3, seed=61)
    frames = np.vstack([sensors.breathe(160), sensors.exposure("acetone")])
    frames[:, 2] = np.rint(1e6 / frames[:, 2])
    frames[30 * RATE_HZ :, 1] = reading
    monitor = Monitor(array)
    events = monitor.feed(frames) + monitor.finish()
    last = [event for event in events if isinstance(event, State)][-1]
    assert (last.state, last.channel) == ("fault", "mq135"), conditions(events)
    assert not any(gases(events))


def test_a_pipe_gives_the_verdict_of_the_file(array, tmp_path):
    path = write(tmp_path / "a.csv", named(exposure("methane", 62)))
    piped = sh(*EDGEGAS, "run", array, "--port", "-", "--json", input=path.read_text())
    (live,) = [event for event in map(json.loads, piped.splitlines()) if event.get("final")]
    (filed,) = [e for e in edgegas("predict", array, path, "--json").objects if e.get("final")]
    assert live["gas"] == filed["gas"] == "methane"
    assert live["probabilities"] == pytest.approx(filed["probabilities"], abs=1e-3)


def test_repeating_the_column_option_keeps_each(tmp_path):
    path = write(tmp_path / "a.csv", named(exposure("ethanol", 60)))
    (facts,) = edgegas("inspect", path, "--column", 2, "--column", 3, "--json").objects
    assert len(facts["channels"]) == 2


def test_the_protocol_carries_names_units_and_the_width_of_the_adc():
    channels = Channels(
        (Channel("mq 3, left", "adc", adc_bits=12), Channel("tgs", "adc", adc_bits=12)),
        (Channel("humidity"),),
    )
    lines = [protocol.sample_line(n, 100 * n, [3000 + n % 7, 1200 + n % 5, 40]) for n in range(60)]
    data = protocol.hello_line("uno", 10, channels) + b"".join(lines)
    blocks = StreamDecoder(ReadOptions()).feed(data, 0)
    assert blocks[0].channels.gas == channels.gas
    assert blocks[0].with_ambient[0].tolist() == [3000, 1200, 40]


def test_a_board_with_one_sensor_is_refused_by_a_model_of_three(array):
    data = spoken(exposure("ethanol", 60)[:, 0]).decode()
    with pytest.raises(AssertionError, match="mq135"):
        sh(*EDGEGAS, "run", array, "--port", "-", input=data)


def test_a_later_header_moves_the_columns_or_is_refused(tmp_path):
    columns = named(exposure("ethanol", 60))
    first = write(tmp_path / "a.csv", columns).read_text()
    turned = write(tmp_path / "a.csv", dict(reversed(columns.items()))).read_text()
    (tmp_path / "a.csv").write_text(first + turned)
    np.testing.assert_array_equal(*np.split(read_file(tmp_path / "a.csv").values, 2))
    (tmp_path / "a.csv").write_text(first + turned.replace("mq135", "mq7"))
    edgegas("inspect", tmp_path / "a.csv").failed("columns change", "mq7")
