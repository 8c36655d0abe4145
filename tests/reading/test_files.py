from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import edgegas

from edgegas import EdgegasError
from edgegas.reading import limits
from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions
from edgegas.samples.channels import Channels
from edgegas.samples.origin import Circuit, Expected

VALUES = [round(1200.25 + 3.5 * n + n % 3, 2) for n in range(40)]
START = datetime(2026, 1, 31, 23, 59, 45)


def table(header, row):
    """`row` is given the row's number, its value and its moment."""
    rows = [row(n, v, START + timedelta(seconds=n)) for n, v in enumerate(VALUES)]
    return "\n".join([*header, *rows]) + "\n"


def comma(value):
    return str(value).replace(".", ",")


CLEAN = table(["time_s,gas"], lambda n, v, _: f"{n},{v}")
SAME = {
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": CLEAN.replace("\n", "\n,\n\n"),
    "quoted cells": table(['"time_s","gas"'], lambda n, v, _: f'"{n}","{v}"'),
    "quoted decimal commas": table(["time_s,gas"], lambda n, v, _: f'{n},"{comma(v)}"'),
    "thousands": table(["time_s\tgas"], lambda n, v, _: f"{n}\t{v:,.2f}"),
    "thousands with points": table(["Zeit;Gas"], lambda n, v, _: f"{n};1.{comma(v)[1:]}"),
    "a title and settings": "Run 4, bench 2\nRate,1\n\n" + CLEAN,
    "a long preamble": "# a note\n" * 500 + CLEAN,
    "a footer": CLEAN + "Average,1270\n",
    "a repeated header": CLEAN.replace("\n20,", "\ntime_s,gas\n20,"),
    "a row of units": table(["time,gas", "ms,ohm"], lambda n, v, _: f"{1000 * n},{v}"),
    "an index column": table([",time_s,gas"], lambda n, v, _: f"{n},{n},{v}"),
    "notes beside some rows": table(
        ["t,gas,note"], lambda n, v, _: f"{n},{v}" + ",lid off" * (n == 7)
    ),
    "a temperature beside it": table(["t,temp_c,mq3"], lambda n, v, _: f"{n},21.5,{v}"),
    "units in the cells": table(["time_s,gas"], lambda n, v, _: f"{n},{v} ohm"),
    "minutes": table(["Time (min),gas"], lambda n, v, _: f"{n / 60:.9f},{v}"),
    "epoch milliseconds": table(
        ["timestamp,gas"], lambda n, v, _: f"{1773532770000 + 1000 * n},{v}"
    ),
    "day first": table(["when,gas"], lambda _, v, t: f"{t:%d/%m/%Y %H:%M:%S},{v}"),
    "month first": table(["when,gas"], lambda _, v, t: f"{t:%m/%d/%Y %I:%M:%S %p},{v}"),
    "a time zone": table(["when,gas"], lambda _, v, t: f"{t.isoformat()}+01:00,{v}"),
    "tabs, dates and labels": table(
        ["when\ttemp\tgas\twhat"], lambda _, v, t: f"{t}\t21\t{v}\tair"
    ),
    "spreadsheet days": table(["time,gas"], lambda n, v, _: f"{46000 + n / 86400!r},{v}"),
    "wide digits": CLEAN.replace(".", "\uff0e").replace("1", "\uff11"),
    "no header": table([], lambda n, v, _: f"{n},{v}"),
    "a title and no header": table(["My log"], lambda n, v, _: f"{n},{v}"),
    "nested JSON": table([], lambda n, v, _: f'{{"ms": {1000 * n}, "mq3": {{"gas": {v}}}}}'),
    "labelled lines": table([], lambda n, v, _: f"Time: {1000 * n} ms | Sensor value: {v}"),
    "colour codes": table([], lambda n, v, _: f"\x1b[32m{n} {v}\x1b[0m"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return read_file(tmp_path / "log.csv", ReadOptions(**options))

    return read


@pytest.mark.parametrize("kind", SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, kind):
    recording = read(SAME[kind])
    assert recording.values[:, 0].tolist() == VALUES
    np.testing.assert_allclose(recording.times_s, np.arange(40), atol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_usual_encodings_read_alike(read, encoding):
    recording = read(CLEAN.replace("gas", "Größe"), encoding, columns=("größe",))
    assert recording.values[:, 0].tolist() == VALUES


def test_one_column_with_decimal_commas_is_one_column(read):
    assert read(table(["gas"], lambda n, v, _: comma(90 - v / 100))).values[0, 0] == pytest.approx(
        77.9975
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("just\nwords\n", "no usable samples"),
        (table([], lambda n, v, _: f"{n},{v},{v}"), "2 .* or 3 .*--column"),
        (table(["t,sensor,gas"], lambda n, v, _: f"{n // 2},{n % 2},{v}"), "--where 'sensor=0'"),
        (table(["gas"], lambda n, v, _: f"{v * (1 + n % 3)}"), "every 3 rows"),
        (table(["t\tgas"], lambda n, v, _: f"{n}\t{v:,.0f}"), "--decimal"),
        (table(["t;gas;temp"], lambda n, v, _: f"{n};{v / 1000:.3f};21,5"), "point .* --decimal"),
        (table(["time,gas"], lambda n, v, _: f"{n},{comma(v)}"), "decimal comma"),
        (table(["time,gas"], lambda n, v, _: f"{n * 7 % 40},{v}"), "backwards"),
        ("1," * limits.LINE_CHARACTERS, "limit"),
        (("1," * limits.COLUMNS + "1\n") * 3, "columns, which is the limit"),
    ],
    ids=range(11),
)
def test_a_doubtful_file_is_refused_with_its_name_and_the_cause(read, text, cause):
    with pytest.raises(EdgegasError, match=f"log.csv: .*{cause}"):
        read(text)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.TEXT_FILE_BYTES + 1)
    edgegas("inspect", tmp_path / "huge.csv").failed("huge.csv", "limit")


@pytest.mark.parametrize("cell", ["", "nan", "inf", "ovf", "#N/A", "oops"])
def test_a_missing_reading_is_a_gap(read, cell):
    values = read(CLEAN.replace(str(VALUES[9]), cell)).values
    assert np.flatnonzero(np.isnan(values)).tolist() == [9]


def test_a_restarted_clock_is_a_break_and_time_goes_on(read):
    recording = read(table(["millis,gas"], lambda n, v, _: f"{1000 * (n % 25)},{v}"))
    assert [(len(b.values), b.restarted) for b in recording.blocks] == [(25, False), (15, True)]
    assert recording.times_s.tolist() == list(range(40))


def test_samples_that_share_a_coarse_stamp_are_spaced_out(read):
    recording = read(table(["time,gas"], lambda n, v, _: f"10:00:{(n + 2) // 5:02},{v}"))
    np.testing.assert_allclose(recording.times_s, np.arange(40) / 5)


def test_units_are_converted_where_that_is_sound(read):
    text = CLEAN.replace("gas", "R (kΩ)")
    assert read(text, expected=Expected(Channels.single("ohm"))).values[0, 0] == 1000 * VALUES[0]
    with pytest.raises(EdgegasError, match=r"kohm.*cannot be turned into the V"):
        read(text, expected=Expected(Channels.single("V")))


def test_a_circuit_turns_counts_into_ohms_and_a_rail_into_no_reading(read):
    recording = read("adc\n512\n256\n1023\n0\n", circuit=Circuit(10_000))
    assert (recording.values[:, 0].tolist(), recording.channels.gas[0].unit) == (
        [10_000, 30_000, 0, 0],
        "ohm",
    )


def test_a_workbook_with_two_sheets_of_data_asks_which(tmp_path):
    book = openpyxl.Workbook()
    for sheet, sign in ((book.active, 1), (book.create_sheet("Later"), 2)):
        for n, value in enumerate(VALUES):
            sheet.append([START + timedelta(seconds=n), sign * value])
    book.save(tmp_path / "log.xlsx")
    edgegas("inspect", tmp_path / "log.xlsx").failed("--sheet")
    (facts,) = edgegas("inspect", tmp_path / "log.xlsx", "--sheet", "Later", "--json").objects
    assert (facts["samples"], facts["first"], facts["duration_s"]) == (40, 2 * VALUES[0], 39)


@given(
    st.lists(st.tuples(st.integers(0, 3000), st.binary(max_size=6)), max_size=12),
    st.sampled_from(sorted(SAME)),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, damage, kind):
    data = bytearray(SAME[kind].encode())
    for place, junk in damage:
        data[place % len(data) : place % len(data) + 3] = junk
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(data)
    with suppress(EdgegasError):
        recording = read_file(path)
        assert np.isfinite(recording.values).any()
        assert recording.times_s is None or np.all(np.diff(recording.times_s) >= 0)
