import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from tables import VALUES, lines, notes, read, text

from bitpond.host.data import read_dataset, read_test
from bitpond.host.formats import files
from bitpond.model import InputError
from bitpond.model.base.errors import MissingExtra

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
A, B = VALUES.T
FRAME = pd.DataFrame({"a": A, "b": B}, pd.date_range("2024", periods=40, name="when"))[::-1]
WRITERS = {
    "d.xlsx": lambda path: FRAME.to_excel(path, startrow=2),
    "d.parquet": FRAME.to_parquet,
    "d.npz": lambda path: np.savez(path, a=A, b=B, rate=50),
    "d.mat": lambda path: savemat(path, {"a": A, "b": B[:, None], "rate": 50, "by": "me"}),
    "d.npy": lambda path: np.save(path, np.rec.fromarrays([A, B], names="a,b")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats_are_read_or_refused_when_damaged(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    data = read_dataset(path)
    assert data.input_names == ["a", "b"]
    assert np.array_equal(data.inputs[0], VALUES)
    for content in (path.read_bytes()[:150], b"a,b\n1,2\n"):
        with pytest.raises(InputError, match="cannot read"):
            read(tmp_path, content, name=name)


@pytest.mark.parametrize("name", ["d.xlsx", "d.parquet"])
def test_a_missing_extra_is_named(name, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(MissingExtra, match=r"\[formats\]"):
        read(tmp_path, "", name=name)


def test_a_workbooks_sheet_is_told_or_chosen(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "d.xlsx") as book:
        FRAME[:5].to_excel(book, sheet_name="few")
        FRAME.to_excel(book, sheet_name="all")
    assert "'all'" in notes(read_dataset(path))
    assert len(read_dataset(path, part="Few").inputs[0]) == 5


def test_plain_and_complex_arrays(tmp_path):
    np.save(path := tmp_path / "d.npy", VALUES)
    assert np.array_equal(read_dataset(path).inputs[0], VALUES)
    np.save(path, A + 1j * B)
    assert np.array_equal(read_dataset(path).inputs[0], VALUES)
    assert read_dataset(path).roles.complex == (("column1.re", "column1.im"),)


def test_an_archives_own_split(tmp_path):
    x = A + 1j * B
    np.savez(path := tmp_path / "d.npz", x_train=x, y_train=A, x_test=x[:9], y_test=A[:9])
    data = read_dataset(path, "x", "y_train")
    assert (data.input_names, data.target_names) == (["x.re", "x.im"], ["y"])
    assert np.array_equal(read_test(path, data).inputs[0], VALUES[:9])


CASES = np.round(np.sin(np.arange(20) / 3 + A[:10, None] * 9), 3)
CLASSES = [1, 2] * 5
WIDE = [",".join(map(str, case)) for case in CASES]
ARFF = ["@relation r", *(f"@attribute 't {n}' numeric" for n in range(20)), "@attribute y {1,2}"]
LABELLED = {
    "d_TRAIN.tsv": text([f"{c},{row}" for c, row in zip(CLASSES, WIDE, strict=True)]),
    "d.csv": text([f"{row},{c}" for c, row in zip(CLASSES, WIDE, strict=True)]),
    "d.arff": text(ARFF, "@data", [f"{row},{c}" for c, row in zip(CLASSES, WIDE, strict=True)]),
}


@pytest.mark.parametrize("name", [*LABELLED, "flat.npz", "deep.npz"])
def test_a_sequence_in_each_row(name, tmp_path):
    np.savez(tmp_path / "flat.npz", X=CASES, y=CLASSES)
    np.savez(tmp_path / "deep.npz", X=CASES[:, :, None], y=CLASSES)
    if name in LABELLED:
        (tmp_path / name).write_text(LABELLED[name])
    data = read_dataset(tmp_path / name)
    assert np.array_equal(data.inputs, CASES[:, :, None])
    assert data.labels == CLASSES
    (tmp_path / "new.csv").write_text(text(WIDE[:1]))
    assert np.array_equal(read_test(tmp_path / "new.csv", data).inputs, CASES[:1, :, None])


def test_many_channels_beside_a_mode_are_one_series_unless_told(tmp_path):
    rows = np.column_stack([np.arange(40) // 9, np.sin(np.arange(40)[:, None] / 5 + A[:30] * 9)])
    content = text([",".join(map(str, row)) for row in rows])
    assert len(read(tmp_path, content).inputs) == 1
    assert len(read(tmp_path, content, rows="sequences").inputs) == 40
    assert len(read(tmp_path, LABELLED["d.csv"], rows="steps").inputs) == 1


TS = "# note\n@problemName t\n@classLabel true A b\n@data\n1,?,3:4,5,6:A\n\n7,?:8,?:b\n"


def test_the_archives_formats(tmp_path):
    data = read(tmp_path, TS, name="d.TS")
    assert [x.tolist() for x in data.inputs] == [[[1, 4], [1, 5], [3, 6]], [[7, 8]]]
    assert data.labels == ["A", "b"]
    data = read(tmp_path, "@targetLabel true\n@data\n1,2:0.5\n3,4:0.25\n", name="d.ts")
    assert data.values == [0.5, 0.25]
    data = read(tmp_path, "@attribute name string\n@data\nT1:1,2\nT2:3,4,5\n", name="d.tsf")
    assert [y.ravel().tolist() for y in data.targets] == [[1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("d.ts", TS + "1:A", "line 8.*1 channels"),
        ("d.ts", TS + "1,2:3:A", "line 8.*one length"),
        ("d.ts", TS + "1:2:c", "line 8.*'c'"),
        ("d.arff", "@attribute x relational\n@data\n'1,2'", "relational .* not read"),
        ("d.h5", "", "not read"),
    ],
)
def test_what_is_not_read_is_named(name, content, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, content, name=name)


@pytest.mark.parametrize("order", [1, -1])
def test_a_calendar_of_years_by_months_is_one_series(order, tmp_path):
    cells = [*(f"{a:.3f}" for a in A), *[""] * 8]
    rows = [f"{2000 + y},{','.join(cells[12 * y :][:12])},99" for y in range(4)][::order]
    header = "Year,Jan,Feb,Mar,Apr,May,June,July,Aug,Sept,Oct,Nov,Dec,Annual"
    assert np.array_equal(read(tmp_path, text(header, rows)).inputs[0], VALUES[:, :1])


def test_a_folder_of_tables_is_labelled_as_recordings_are(tmp_path):
    for name in ("up.1", "up.2", "down.1"):
        form = (
            ("b,time,a", lines("{b},{n},{a}"))
            if "2" in name
            else ("time,a,b", lines("{n},{a},{b}"))
        )
        (tmp_path / f"{name}.csv").write_text(text(*form))
    (tmp_path / "README.txt").write_text("Gestures.")
    data = read_dataset(tmp_path)
    assert data.labels == ["down", "up", "up"]
    assert np.array_equal(data.inputs, [VALUES] * 3)
    assert np.array_equal(read_dataset(tmp_path, "a", "b").targets, [VALUES[:, 1:]] * 3)
