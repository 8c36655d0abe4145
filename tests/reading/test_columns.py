"""Each column gets its role, series stay apart, and what is not read is said."""

import json
import shutil

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import edgegas

from edgegas.datasets.dataset import load
from edgegas.errors import EdgegasError
from edgegas.model.inference import Model
from edgegas.reading.files import read_file, read_recordings
from edgegas.reading.options import ReadOptions

N = np.arange(60)
RANDOM = np.random.default_rng(0)
GASES = [
    np.rint(level + 80 * np.sin(N / 9 + level) + RANDOM.normal(0, 4, 60)) for level in (300, 700)
]
JITTER = RANDOM.integers(-20, 20, 60)
OTHERS = [
    (["time_ms", "millis", "Elapsed (ms)", "tick_ms"], 500 * N + JITTER + 100),
    (["Ticks", "when", "host", "stamp"], 1_773_480_000_000 + 500 * N + JITTER),
    (["host_ns", "rx"], 10**6 * (1_773_480_000_000 + 500 * N + JITTER)),
    (["", "#", "n", "frame", "Unnamed: 0", "line"], N),
    (["loops", "x"], 9000 + 500 * N + JITTER),
    (["T", "t1", "temp", "[T degC]", "Lufttemperatur", "inlet °C"], 21.5 + JITTER / 100),
    (["H", "rh", "Humidity (%)", "inlet %RH"], 44.2 + JITTER / 50),
    (["P", "baro", "outside hPa"], 1002.3 + JITTER / 100),
    (["IAQ", "Static IAQ", "air_quality_score"], 50 + np.abs(JITTER) / 3),
    (["steady", "ma5"], np.convolve(GASES[0], np.ones(5) / 5)[:60].round(2)),
]
GAS_NAMES = ["MQ3", "H2", "CO", "P1", "T2", "nose", "tgs2602_adc", "h (ppm)", "Ch A"]


def written(path, columns):
    rows = zip(*([name, *map(str, values)] for name, values in columns), strict=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(",".join, rows)))
    return path


@given(st.data())
def test_other_names_orders_and_columns_give_the_same_gases_or_a_refusal(tmp_path_factory, data):
    names = data.draw(st.lists(st.sampled_from(GAS_NAMES), min_size=2, max_size=2, unique=True))
    others = [
        (data.draw(st.sampled_from(titles)), values)
        for titles, values in OTHERS
        if data.draw(st.booleans())
    ]
    columns = data.draw(st.permutations([*zip(names, GASES, strict=True), *others]))
    recording = read_file(written(tmp_path_factory.getbasetemp() / "roles.csv", columns))
    read = dict(zip(recording.channels.names, recording.values.T.tolist(), strict=True))
    assert read == dict(zip(names, (gas.tolist() for gas in GASES), strict=True))
    assert recording.rate_hz in (None, pytest.approx(2, rel=0.02))


def test_a_column_that_is_named_overrides_every_guess(tmp_path):
    path = written(tmp_path / "a.csv", [("gas", GASES[0]), ("IAQ", GASES[1]), ("frame", N)])
    (facts,) = edgegas("inspect", path, "--json").objects
    assert "Left out 'IAQ'" in facts["notes"][0]
    assert read_file(path, ReadOptions(("frame,IAQ",))).channels.names == ("frame", "IAQ")


def test_a_stored_model_still_finds_a_column_that_is_now_left_out(tmp_path):
    for seed in range(4):
        level = 100 * (seed % 2) + seed
        columns = [("time_s", N), ("gas", GASES[0] + level), ("IAQ", GASES[1] + level)]
        path = written(tmp_path / "data" / "ab"[seed % 2] / f"{seed}.csv", columns)
    options = ["--column", "all", "--folds", 0, "--framing", "continuous"]
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", *options).succeeded()
    expected = Model.load(tmp_path / "m.onnx").card.expected
    written(path, columns[::-1])
    assert read_file(path, ReadOptions().expecting(expected)).channels.names == ("gas", "IAQ")


def test_a_counter_is_never_learned_though_nothing_else_is_left(tmp_path):
    for number, label in enumerate(["mint", "tea"] * 2):
        loops = 90_000 * number + 500 * N + JITTER + 100
        written(tmp_path / label / f"{number}.csv", [("loops", loops)])
    edgegas("train", tmp_path, "-o", tmp_path / "m.onnx").failed("loops is a counter")


@pytest.mark.parametrize("line", ["a=%d b=<%d>", '{"a": %d, "line": "b is near %d"}', "%d,~%dx"])
def test_a_changing_number_that_is_not_read_is_said_by_inspect_and_train(tmp_path, line):
    for number, label in enumerate(["mint", "tea"]):
        lines = [line % (a + number, b) for a, b in zip(*GASES, strict=True)]
        (tmp_path / f"{label}.log").write_text("\n".join(lines))
    assert f"The {GASES[1][0]:.0f} in " in edgegas("inspect", tmp_path / "tea.log").succeeded().out
    (note,) = load(tmp_path, ReadOptions()).notes
    assert note.endswith("changes from line to line, and is not read.")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.98", "1,021", "0.99"], [0.98, 1.021, 0.99]),
        (["1.002", "1,021", "1.030"], [1.002, 1.021, 1.03]),
        (["0,98", "1.021", "0,99"], [0.98, 1.021, 0.99]),
        (["998.5", "1,021", "999.5"], [998.5, 1021, 999.5]),
    ],
)
def test_a_stray_mark_is_read_by_the_size_of_its_column(tmp_path, cells, values):
    rows = [f"{n}\t{cell}" for n, cell in enumerate(cells * 3)]
    (tmp_path / "a.tsv").write_text("\n".join(["time_s\tgas", *rows]))
    assert read_file(tmp_path / "a.tsv").values[:3, 0].tolist() == values


def test_gases_that_take_turns_in_a_table_are_not_called_a_modulated_heater(tmp_path):
    rows = [f"{['NH3', 'CO', 'NO2'][n % 3]},{GASES[0][n] * (1 + n % 3)}" for n in N]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    refusal = edgegas("inspect", tmp_path / "a.csv").failed("--where 1=NH3")
    assert "--modulated" not in refusal.err


def test_no_suggestion_picks_a_counter_a_clock_or_what_may_be_ambient(tmp_path):
    table = np.c_[N, 500 * N + JITTER + 100, GASES[0], GASES[1]]
    np.savetxt(tmp_path / "a.csv", table, "%d", ",")
    edgegas("inspect", tmp_path / "a.csv").failed("--column 3,4 --time-unit ms", status=2)
    np.savetxt(tmp_path / "a.csv", np.c_[N, 21.5 + JITTER / 100, GASES[0]], "%g", ",")
    assert "Try:" not in edgegas("inspect", tmp_path / "a.csv").failed("--column").err


def scans(path, gaps_s, repeats=1, profile=None, seed=0):
    steps = np.repeat(np.tile(np.arange(4), 12), np.tile([1, repeats, 1, 1], 12))
    times_s = np.cumsum(np.take(gaps_s, steps) * (np.diff(steps, prepend=-1) != 0))
    ohms = 1000.0 * (1 + steps) + np.random.default_rng(seed).integers(0, 99, len(steps))
    columns = [("time_s", times_s), ("step", steps), ("gas_ohm", ohms)]
    return written(path, columns + [("heater_profile", [profile] * len(steps))] * bool(profile))


def test_a_step_that_is_reported_many_times_hides_no_other(tmp_path):
    assert read_file(scans(tmp_path / "a.csv", [1, 4, 1, 1], repeats=9)).values.shape == (12, 4)


@pytest.mark.parametrize("is_named", [True, False])
def test_logs_of_another_heater_profile_are_left_out(tmp_path, is_named):
    for seed, name in enumerate(["mint/1", "tea/1", "tea/2"]):
        is_other = name == "tea/2"
        gaps_s = [4, 1, 1, 1] if is_other and not is_named else [1, 4, 1, 1]
        scans(tmp_path / f"{name}.csv", gaps_s, 1, is_named and f"HP-{354 + is_other}", seed)
    data = load(tmp_path, ReadOptions())
    assert data.counts == {"mint": 1, "tea": 1}
    assert "heater profile" in data.notes[0]


@pytest.mark.parametrize("name", ["names-with-stamp", "sheet-per-repeat", "only-a-clock"])
def test_a_data_set_as_people_keep_it_trains_with_no_options(shared, tmp_path, name):
    model = tmp_path / "m.onnx"
    (facts,) = edgegas("train", shared / "sets" / name, "-o", model, "--json").objects
    assert list(facts["by_label"]) == ["mint", "tea"]
    assert len(facts["channels"]) == 2
    assert facts["balanced_accuracy"] > 0.9


@pytest.mark.parametrize(
    ("names", "counts"),
    [
        ("mint_1 mint_2 tea_1 tea_2 coffee/1", {"coffee": 1, "mint": 2, "tea": 2}),
        ("mint/test_1 tea/test_1 test_2 test_3 old1 old2", {"mint": 1, "tea": 1}),
        ("mint_1 tea_1 mon/mint_2 mon/tea_2 tue/tea_3", {"mint": 2, "tea": 3}),
        ("mint tea tuesday/mint_2", {"mint": 2, "tea": 1}),
        ("mint/1 tea/1 tea_2 summary", {"mint": 1, "tea": 2}),
        ("R-32_2026-03-01 R-32_2026-03-02 R-410_2026-03-01", {"R-32": 2, "R-410": 1}),
        ("mint_1_1773480000 mint_2_1773480500 tea_1_1773481000", {"mint": 2, "tea": 1}),
    ],
)
def test_labels_come_from_names_and_folders_together(tmp_path, names, counts):
    for number, name in enumerate(names.split()):
        written(tmp_path / f"{name}.csv", [("time_s", N), ("gas", GASES[0] + number)])
    assert load(tmp_path, ReadOptions()).counts == counts


def test_an_ai_studio_project_has_its_own_labels_and_its_settings_are_named(shared, tmp_path):
    logs = shared / "more-logs"
    document = json.loads((logs / "ai-studio-export.bmespecimen").read_text())
    for number, label in enumerate(["tea", "mint", "mint"]):
        data = document["data"]
        data["specimenData"]["label"] = label
        data["cycles"][number]["dropped"] = True
        (tmp_path / f"export {number}.bmespecimen").write_text(json.dumps(document))
    shutil.copy(logs / "settings-as-one-row.csv", tmp_path)
    data = load(tmp_path, ReadOptions())
    assert [(item.label, len(item.recording)) for item in data.items] == [
        ("tea", 11),
        ("mint", 10),
        ("mint", 9),
    ]
    assert "settings-as-one-row.csv" in data.notes[0]
    (tmp_path / "torn.bmespecimen").write_text(json.dumps(document)[:900])
    with pytest.raises(EdgegasError, match=r"torn\.bmespecimen: it is not a whole"):
        read_recordings(tmp_path / "torn.bmespecimen")


def test_an_indented_array_of_records_is_read_under_either_suffix(tmp_path):
    records = [{"host_ns": int(1.8e18 + 5e8 * n), "line": f'{{"a": {GASES[0][n]}}}'} for n in N]
    (tmp_path / "a.jsonl").write_text(json.dumps(records, indent=2))
    assert read_file(tmp_path / "a.jsonl").values[:, 0].tolist() == GASES[0].tolist()


def test_no_real_sensor_of_an_array_is_taken_for_an_average(shared):
    for file in (shared / "data" / "voc6-array").glob("*/*.csv"):
        assert len(read_file(file).channels.gas) == 8, file


@pytest.mark.parametrize(
    "words", [["closed"] * 30 + ["open"] * 30, ["OK"] * 59 + ["ALARM"], ["on", "off"] * 30]
)
def test_a_column_of_states_does_not_split_a_recording(tmp_path, words):
    path = written(tmp_path / "a.csv", [("time_s", N), ("gas", GASES[0]), ("valve", words)])
    assert read_file(path).values[:, 0].tolist() == GASES[0].tolist()


@pytest.mark.parametrize(
    "name",
    ["Rs 300°C", "MQ2 (20 °C)", "pid pA", "MQ135_AirQuality", "iAQ_resistance", "gas_ma", "ticks"],
)
def test_a_sensor_is_not_lost_for_a_word_in_its_name(tmp_path, name):
    path = written(tmp_path / "a.csv", [("gas", GASES[0]), (name, [f"{v:g}" for v in GASES[1]])])
    assert read_file(path).values.T.tolist() == [gas.tolist() for gas in GASES]


def test_t_p_and_h_together_are_ambient_in_any_units(tmp_path):
    columns = [("T", 2200 + JITTER), ("P", 29.9 + JITTER / 999), ("H", 44_000 + JITTER)]
    path = written(tmp_path / "a.csv", [*columns, ("G", GASES[0])])
    assert read_file(path).channels.names == ("G",)


def test_a_column_that_is_left_out_for_rising_evenly_is_named(tmp_path):
    columns = [("s1", 20_000 + 50 * N + JITTER // 8), ("cond_uS", GASES[0].cumsum())]
    recording = read_file(written(tmp_path / "a.csv", columns))
    assert recording.rate_hz is None
    assert "Left out 's1'" in recording.notes[0]


def test_a_sheet_for_each_sensor_is_no_repeat(tmp_path):
    book = openpyxl.Workbook()
    for name, values in zip(["MQ2", "MQ3"], GASES, strict=True):
        sheet = book.create_sheet(name)
        for row in [("time_s", "gas"), *zip(N.tolist(), values.tolist(), strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "tea.xlsx")
    with pytest.raises(EdgegasError, match="--sheet"):
        load(tmp_path, ReadOptions())


def test_an_r_after_a_space_is_a_name_and_no_unit(tmp_path):
    lines = [f"ADC {a:g} R {b:g}" for a, b in zip(*GASES, strict=True)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert read_file(tmp_path / "a.txt").channels.names == ("ADC", "R")


@pytest.mark.parametrize(
    ("where", "kept"), [("coffee, ground", {2}), ("coffee,tea", {1, 3}), ("tea", {3})]
)
def test_where_takes_several_values_unless_a_cell_is_the_whole_text(tmp_path, where, kept):
    kinds = {1: "coffee", 2: '"coffee, ground"', 3: "tea"}
    rows = [f"{20 * k + n},{kind},{k}0{n % 7}" for k, kind in kinds.items() for n in range(20)]
    (tmp_path / "a.csv").write_text("\n".join(["time_s,kind,gas", *rows]))
    options = ReadOptions(where=(f"kind={where}",), label_column="kind")
    recordings = read_recordings(tmp_path / "a.csv", options)
    assert {value // 100 for each in recordings for value in each.values[:, 0]} == kept
