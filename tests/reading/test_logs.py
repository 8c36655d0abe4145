"""Logs as people really have them: with chatter, noise and torn lines."""

import json
import shlex
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, edgegas

from edgegas.board.link import Link
from edgegas.cli import Parser, arguments
from edgegas.reading.files import read_file, read_recordings
from edgegas.reading.live import BoardReader
from edgegas.reading.options import ReadOptions
from edgegas.reading.stream import StreamDecoder
from edgegas.samples.frames import Block
from edgegas.simulation.board import VirtualBoard

LOGS = {
    f"{listing.parent.name}/{name}": case
    for listing in sorted(
        [*SHARED.glob("*logs/expected.json"), *SHARED.glob("field/expected.json")]
    )
    for name, case in json.loads(listing.read_text()).items()
} or {"logs/boot-banner.log": {}}
REFUSED = (
    *("stray-byte", "two-entities-stacked", "no-whole-scan", "settings-as-one-row"),
    *("greeting-over-three-digit-columns", "uptime-in-ns", "uptime-in-ns-like-a-date"),
)
NOT_FROM_A_BOARD = (*REFUSED, "json-one-document", "ai-studio-export")
LINE_FORMATS = [name for name in LOGS if Path(name).stem not in NOT_FROM_A_BOARD]

READINGS = np.rint(88_000 + 300 * np.random.default_rng(0).normal(size=80).cumsum())
FORMATS = {
    "table": ("time_ms,gas,humidity", "{0},{1:.0f},41.5"),
    "json": (None, '{{"time_ms": {0}, "gas": {1:.0f}}}'),
    "labelled": (None, "time_ms:{0} gas:{1:.0f} humidity:41.5"),
}
CHATTER = st.one_of(
    st.sampled_from(
        [
            "ets Jun  8 2016 00:22:57",
            "load:0x3fff0030,len:1344",
            "Hello, sensor",
            "Connecting to WiFi....",
            "IP address: 192.168.1.23",
            "Heater temperature: 320",
            "firmware 1.4.2, build 77",
            "",
            "-" * 20,
        ]
    ),
    st.text("ÿþ§¿\x01\x7f#~abc{[", min_size=1, max_size=30),
)


@pytest.mark.parametrize("name", LOGS)
def test_a_log_reads_as_it_should(shared, name):
    case = LOGS[name]
    result = edgegas("inspect", shared / name, "--json", *case["options"])
    if Path(name).stem in REFUSED:
        result.failed(case["or_a_refusal_naming"], status=2 if "uptime" in name else 1)
        return
    facts = result.objects[0]  # a kit has one for each sensor
    facts["channels"] = len(facts["channels"])
    expected = case["expected"].copy()
    if "rate_hz" in expected:
        expected["rate_hz"] = pytest.approx(expected["rate_hz"], rel=0.02)
    assert {fact: facts[fact] for fact in expected} == expected


@pytest.mark.parametrize("name", LINE_FORMATS)
def test_a_port_reads_a_log_as_the_file_but_for_a_first_line(shared, name):
    def speak(board):
        with board:
            board.wait_for_reader()
            board.write((shared / name).read_bytes())
            board.drain()

    parser = Parser()
    arguments.add_reading(parser)
    options = arguments.read_options(parser.parse_args(LOGS[name]["options"]))
    board, items = VirtualBoard(), []
    threading.Thread(target=speak, args=[board], daemon=True).start()
    with closing(BoardReader(Link(board.port, 115_200), options)) as reader:
        while not items or isinstance(items[-1], Block):
            items += reader.poll()
    live = np.vstack([block.values for block in items[:-1]])
    filed = read_recordings(shared / name, options)[0]
    assert len(live) >= len(filed) - 1
    assert live.tobytes() in filed.values.tobytes()
    assert sum(block.restarted for block in items[1:-1]) == len(filed.blocks) - 1


@pytest.mark.parametrize("layout", FORMATS)
@given(
    before=st.lists(CHATTER, max_size=12),
    among=st.dictionaries(st.integers(1, 78), CHATTER, max_size=8),
    torn=st.dictionaries(st.integers(1, 78), st.integers(1, 3), max_size=3),
)
def test_chatter_and_torn_lines_change_no_sample(tmp_path_factory, layout, before, among, torn):
    header, template = FORMATS[layout]
    lines = [*before, *filter(None, [header])]
    for number, reading in enumerate(READINGS):
        row = template.format(10_000 + 1000 * number, reading)
        lines += [among[number]] if number in among else []
        lines += [row[: torn[number]]] if number in torn else []
        lines.append(row)
    data = "\r\n".join([*lines, ""]).encode()
    path = tmp_path_factory.getbasetemp() / "chatter.log"
    path.write_bytes(data)
    np.testing.assert_array_equal(read_file(path).values[:, 0], READINGS)

    stream = StreamDecoder(ReadOptions(), may_begin_torn=False)
    arrivals = enumerate(data.splitlines(keepends=True), -len(before))
    blocks = [block for n, line in arrivals for block in stream.feed(line, max(n, 0))]
    np.testing.assert_array_equal(np.vstack([block.values for block in blocks])[:, 0], READINGS)


@pytest.mark.parametrize("name", LOGS)
def test_with_no_options_a_log_is_read_or_its_refusal_has_a_command_that_reads_it(shared, name):
    """Its first and last readings must then be among the channels'."""
    result = edgegas("inspect", shared / name, "--json")
    while "Try:" in result.err:
        result = edgegas(*shlex.split(result.err.partition("Try:")[2].splitlines()[0])[1:])
    if result.status:
        assert Path(name).stem in (*REFUSED, "table-buried-in-chatter"), result.err
        assert Path(name).stem != "two-entities-stacked"
        return
    facts, expected = result.objects[0], LOGS[name]["expected"]
    ends = [(channel["first"], channel["last"]) for channel in facts["channels"]]
    assert (expected["first"], expected["last"]) in ends
    assert not any(channel["flaw"] == "is a counter" for channel in facts["channels"])
    if "rate_hz" in expected and not {"--rate", "--time-column"} & {*LOGS[name]["options"]}:
        assert facts["rate_hz"] == pytest.approx(expected["rate_hz"], rel=0.02)


def test_a_label_with_a_single_row_is_refused_by_name(tmp_path):
    labels = ["air"] * 200 + ["coffee"] * 200 + ["tea"]
    rows = [f"{n},{500 + 99 * len(label) + n * n % 11},{label}" for n, label in enumerate(labels)]
    (tmp_path / "log.csv").write_text("\n".join(["time_s,gas,label", *rows]))
    options = ["--label-column", "label", "-o", tmp_path / "m.onnx"]
    edgegas("train", tmp_path / "log.csv", *options).failed("tea")


def test_a_control_character_after_a_number_is_only_space(tmp_path):
    (tmp_path / "a.csv").write_text("".join(f"{500 + n * n % 13}\x1d\n" for n in range(30)))
    assert len(read_file(tmp_path / "a.csv")) == 30
