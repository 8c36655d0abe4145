"""`recordings.csv`, and renamed labels."""

import shutil

import pytest
from jars import LEVELS, steady, write
from support import edgegas

from edgegas.datasets import dataset
from edgegas.errors import EdgegasError
from edgegas.reading.options import ReadOptions
from edgegas.training.data.splits import by_sitting, held_out_splits, regrouped

TABLE = """\
recording,label,sitting,specimen
loose.csv,café,2026-02-13,jar 1
tea/monday/1.csv,,2026-02-03,
tea/monday/2.csv,café,,jar 2
"""
AS_SAVED = {
    "plain": TABLE.encode(),
    "Excel's UTF-8": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "German": TABLE.replace(",", ";")
    .replace("2026-02-13", "13.02.2026")
    .replace("2026-02-03", "03.02.2026")
    .encode("utf-16"),
    "American": TABLE.replace("2026-02-13", "2/13/26").replace("2026-02-03", "2/3/26").encode(),
    "typed": TABLE.replace("recording,label", "File, Label").replace("/", "\\").encode() + b",,,\n",
}


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["loose.csv", "tea/monday/1.csv", "tea/monday/2.csv"]):
        write(tmp_path / name, steady(LEVELS["tea"], 40, seed))
    return tmp_path


def loaded(folder, table):
    (folder / "recordings.csv").write_bytes(table)
    return dataset.load(folder, ReadOptions())


@pytest.mark.parametrize("way", AS_SAVED)
def test_a_filled_cell_wins_over_the_folders(folder, way):
    data = loaded(folder, AS_SAVED[way])
    assert [(item.label, item.sitting, item.specimen) for item in data.items] == [
        ("café", "2026-02-13", "jar 1"),
        ("tea", "2026-02-03", None),
        ("café", "monday", "jar 2"),
    ]
    assert not data.notes


def test_dates_that_could_be_either_way_round_are_not_guessed(folder):
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*.csv"))]
    days = ["03/02/2026", "02/03/2026", "02/03/2026"]
    rows = "recording,label,sitting\n" + "".join(
        f"{n},tea,{d}\n" for n, d in zip(names, days, strict=True)
    )
    data = loaded(folder, rows.encode())
    assert {item.day for item in data.items} == {None}
    assert "could have the day or the month first" in data.notes[0]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("recording,label\nlose.csv,tea", "line 2: there is no recording 'lose.csv'"),
        ("recording,label\nloose.csv,a\nloose,b", "line 3: an earlier line says otherwise"),
        ("recording,fruit\nloose.csv,a", "needs a column called label, sitting, specimen or batch"),
    ],
)
def test_a_slip_is_named(folder, table, cause):
    with pytest.raises(EdgegasError, match=cause):
        loaded(folder, table.encode())


def test_rows_of_files_that_were_taken_out_are_a_note(folder):
    (note,) = loaded(folder, f"{TABLE}gone.csv,tea,,\n".encode()).notes
    assert "such as line 5, name no recording" in note


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_specimen_is_never_split_and_shared_sittings_are_said(tmp_path, is_shared):
    rows = ["recording,label,sitting,specimen"]
    for number in range(12):
        write(tmp_path / f"{number}.csv", steady(LEVELS["tea"], 40, number))
        fruit, label = number % 3, ["green", "ripe"][number // 6]
        rows.append(f"{number}.csv,{label},day {number // 3 if is_shared else number},{fruit}")
    splits = held_out_splits(by_sitting(loaded(tmp_path, "\n".join(rows).encode()).items), 4, True)
    assert [{item.specimen for item in fold.test} for fold in splits.folds] == [{"0"}, {"1"}, {"2"}]
    assert all(len({item.specimen for item in fold.train}) == 2 for fold in splits.folds)
    assert ("share sittings with training" in splits.method) == is_shared


def test_the_specimens_of_one_label_do_not_speak_for_the_others(tmp_path):
    rows = ["recording,label,sitting,specimen"]
    for number in range(18):
        write(tmp_path / f"{number}.csv", steady(LEVELS["tea"], 40, number))
        label, day = ["air", "coffee", "tea"][number % 3], 1 + number // 3
        rows.append(f"{number}.csv,{label},2026-03-0{day},{day % 2 if label == 'coffee' else ''}")
    items = by_sitting(loaded(tmp_path, "\n".join(rows).encode()).items)
    assert held_out_splits(items, 4, True).kind == "later days"


def test_settings_are_chosen_on_specimens_that_share_no_sitting(tmp_path):
    rows = ["recording,label,sitting,specimen"]
    for number, (sitting, fruit) in enumerate(["1a", "1b", "2b", "2c", "3d"]):
        write(tmp_path / f"{number}.csv", steady(LEVELS["tea"], 40, number))
        rows.append(f"{number}.csv,ripe,{sitting},{fruit}")
    items = regrouped(loaded(tmp_path, "\n".join(rows).encode()).items)
    assert [item.group for item in items] == ["specimen a"] * 4 + ["specimen d"]


def test_labels_are_renamed_and_merged_before_any_is_chosen(tmp_path):
    for seed, label in enumerate(["a", "b", "c", "d"]):
        write(tmp_path / "data" / label / "1.csv", steady([seed, 0, 0], 100, seed))
    command = ["train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0]
    renames = ["--rename", "A=fresh", "--rename", "b=fresh", "--rename", "c=air"]
    result = edgegas(*command, *renames, "--labels", "fresh", "--clean-label", "air").succeeded()
    assert "air 1, fresh 2." in result.err
    edgegas(*command, "--rename", "e=f").failed("has no label e; it has a, b, c, d", status=2)


def test_a_kits_placeholder_is_not_learned_until_it_has_a_name(shared, tmp_path):
    for number, smell in enumerate(["coffee", "air"]):
        (file,) = (shared / "data" / "bosch-kit" / smell).glob("*.bmerawdata")
        shutil.copy(file, tmp_path / f"{number}.bmerawdata")
        (tmp_path / f"{number}.bmelabelinfo").write_text('{"labelInformation": []}')
    with pytest.raises(EdgegasError, match=r'placeholder.* --rename "tag 1001=NAME"'):
        dataset.load(tmp_path, ReadOptions())
    named = dataset.Labelling(renames=(("tag 1001", "coffee"),), only=("coffee",))
    assert list(dataset.load(tmp_path, ReadOptions(), named).counts) == ["coffee"]


@pytest.mark.parametrize("written", ["2026/03/01", "1-Mar-26", "March 1 2026", "01.03.26"])
def test_a_date_is_read_as_a_spreadsheet_saves_it(folder, written):
    data = loaded(folder, f"recording,label,sitting\nloose.csv,tea,{written}\n".encode())
    assert "2026-03-01" in [str(item.day) for item in data.items]


@pytest.mark.parametrize("form", ["{day:02}/03/2026", "3/{day}/26"])
@pytest.mark.parametrize("days", [(9, 12, 13), (4, 5, 6)])
def test_dates_within_recordings_are_all_read_the_same_way_round(tmp_path, form, days):
    for day in days:
        rows = [f"{form.format(day=day)} 10:00:{n:02},{300 + day + n % 7}" for n in range(40)]
        (tmp_path / f"tea_{day:02}.csv").write_text("\n".join(["when,gas", *rows]))
    items = dataset.load(tmp_path, ReadOptions()).items
    assert [item.sitting for item in items] == [f"2026-03-{day:02}" for day in days]


def test_a_note_of_two_lines_hides_no_cell_and_an_open_quote_is_refused(folder):
    table = b'recording,label,note,specimen\nloose.csv,tea,"warm,\nlid off",jar 1\n'
    assert "jar 1" in [item.specimen for item in loaded(folder, table).items]
    with pytest.raises(EdgegasError, match="never closed"):
        loaded(folder, table.replace(b'off"', b"off"))


def test_an_open_quote_in_a_long_table_is_refused_too(folder):
    with pytest.raises(EdgegasError, match="quotation mark"):
        loaded(folder, b'recording,label\nloose.csv,"tea\n' + b"other.csv,tea\n" * 10_000)
