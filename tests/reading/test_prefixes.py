"""What loggers and spreadsheets put around readings, beyond the files that were found."""

import numpy as np
import pytest

from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions

READINGS = np.rint(300 + np.random.default_rng(0).normal(0, 3, (40, 2)).cumsum(axis=0))
STAMP = "2026-03-14 10:00:{n:02}"


def written(folder, first, row):
    rows = (
        row.format(n=n, ms=1000 * n + 350, a=a, b=b)
        for n, (a, b) in enumerate(READINGS.astype(int))
    )
    (folder / "a.log").write_text("\n".join([*first, *rows]), "utf-8")
    return folder / "a.log"


@pytest.mark.parametrize(
    ("prefix", "rate_hz"),
    [
        (STAMP + ",120 - nose - INFO - ", 1),
        (STAMP + ",120 INFO ", 1),
        (STAMP + ",120 [INFO] ", 1),
        (STAMP + ",120 - INFO - ", 1),
        (STAMP + ",120 INFO:root:", 1),
        (STAMP + ".120 | INFO     | __main__:read:12 - ", 1),
        ("[" + STAMP + ",120] DEBUG: ", 1),
        ("INFO:nose.sensor:", None),
        ("INFO:", None),
        ("\x1b[0;32mI ({ms}) nose: ", 1),
        ("I (10:00:{n:02}.120) nose: ", 1),
        ("[{ms:6}][I][main.cpp:42] loop(): ", 1),
    ],
)
@pytest.mark.parametrize("body", ["MQ3:{a},MQ135:{b}", "MQ3: {a}, MQ135: {b}", "{a},{b}"])
def test_a_loggers_prefix_is_only_a_clock(tmp_path, prefix, rate_hz, body):
    header = [] if "MQ" in body else [prefix.format(n=0, ms=10) + "MQ3,MQ135"]
    recording = read_file(written(tmp_path, header, prefix + body))
    np.testing.assert_array_equal(recording.values, READINGS)
    assert (recording.channels.names, recording.rate_hz) == (("MQ3", "MQ135"), rate_hz)


def test_stamps_on_boot_text_alone_are_no_clock(tmp_path):
    boot = [f"I ({n}) boot: stage {n}" for n in range(60)]
    recording = read_file(written(tmp_path, boot, "MQ3: {a}, MQ135: {b}"))
    assert (len(recording), recording.rate_hz) == (40, None)


def test_a_tag_before_a_lone_number_is_its_name(tmp_path):
    recording = read_file(written(tmp_path, [], "I ({ms}) mq3: {a}\nI ({ms}) mq135: {b}"))
    np.testing.assert_array_equal(recording.values, READINGS)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time_s,2600,2602", "{n},{a},{b}"),
        ("time_s,NA,MQ3", "{n},{a},{b}"),
        ("MQ135,MQ3,UNNAMED: 0", "{a},{b},{n}"),
        ("MQ3,MQ135\n-,-", "{a},{b}"),
        ("time_s,NA,MQ3\n-,-,-", "{n},{a},{b}"),
        ("2600,2602", "1.{a},2.{b}"),
        ("time_s,Влажность,MQ3,MQ135,温度", "{n},4{n}.5,{a},{b},2{n}.1"),
    ],
)
def test_odd_titles_leave_a_header_a_header(tmp_path, header, row):
    assert read_file(written(tmp_path, [header], row)).values.shape == (40, 2)


def test_a_titled_column_of_megohms_keeps_its_thousands(tmp_path):
    recording = read_file(written(tmp_path, ["gas (ohm)"], "1,{a},{b}"), ReadOptions())
    assert recording.values[0, 0] == 1e6 + 1e3 * READINGS[0, 0] + READINGS[0, 1]


def test_a_minus_sign_after_a_level_is_kept(tmp_path):
    recording = read_file(written(tmp_path, [], STAMP + ",120 INFO -{a}"))
    np.testing.assert_array_equal(recording.values[:, 0], -READINGS[:, 0])


@pytest.mark.parametrize("chatter", ["DEBUG: 12,7", "I (5312) wifi: 6,0"])
def test_a_level_among_bare_rows_is_chatter(tmp_path, chatter):
    path = written(tmp_path, ["time_ms,MQ3"], "{ms},{a}")
    path.write_text(path.read_text().replace("\n9350,", f"\n{chatter}\n9350,"))
    np.testing.assert_array_equal(read_file(path).values[:, 0], READINGS[:, 0])


@pytest.mark.parametrize("mark", ["|", " | "])
def test_a_status_column_may_say_warning(tmp_path, mark):
    path = written(tmp_path, ["time|status|MQ3|MQ135"], STAMP + "|OK|{a}|{b}")
    path.write_text(path.read_text().replace("OK", "WARNING", 15).replace("|", mark))
    np.testing.assert_array_equal(read_file(path).values, READINGS)


@pytest.mark.parametrize("step_s", [123, 1200])
def test_unix_milliseconds_may_come_slowly(tmp_path, step_s):
    rows = (f"{1772445600000 + 1000 * step_s * n},{a}\n" for n, a in enumerate(READINGS[:, 0]))
    (tmp_path / "a.csv").write_text("time,MQ3\n" + "".join(rows))
    assert read_file(tmp_path / "a.csv").rate_hz == pytest.approx(1 / step_s, rel=1e-3)


def test_a_setting_above_a_table_is_not_its_header(tmp_path):
    recording = read_file(written(tmp_path, ["Pressure,1013"], "{a}.5,{b}"), ReadOptions(("all",)))
    assert recording.channels.names == ("column 1", "column 2")


@pytest.mark.parametrize("title", ["", "Unnamed: 0"])
def test_an_index_beside_one_sensor_is_no_clock(tmp_path, title):
    recording = read_file(written(tmp_path, [f"{title},MQ3"], "{n},{a}.5"))
    assert (recording.channels.names, recording.rate_hz) == (("MQ3",), None)
