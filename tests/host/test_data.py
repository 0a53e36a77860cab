import gzip

import numpy as np
import pytest
from designs import CORES, design_of
from hypothesis import given, settings
from hypothesis import strategies as st

from bitpond.host.data import read_dataset, read_inputs
from bitpond.host.results import to_csv
from bitpond.host.tables import text_table
from bitpond.host.ts_format import parse_ts
from bitpond.model import InputError

VALUES = np.round(np.random.default_rng(0).normal(size=(40, 2)) * [1, 2000], 3)


def lines(form, first=1):
    return [
        form.format(a=a, b=b, n=n + first, day=n % 28 + 1, month=n // 28 + 2)
        for n, (a, b) in enumerate(VALUES)
    ]


def text(*parts):
    return (
        "\n".join(line for part in parts for line in ([part] if isinstance(part, str) else part))
        + "\n"
    )


def european(rows):
    return [row.translate(str.maketrans(".,", ",.")) for row in rows]


CLEAN = text("a,b", lines("{a},{b}"))
SAME = {
    "clean": CLEAN,
    "no header": text(lines("{a},{b}")),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": text("   a   b", lines("{a:9} {b:11}")),
    "quotes and spaces": text('"a", "b"', lines('"{a}", "{b}"')),
    "semicolons and decimal commas": text("a;b", european(lines("{a};{b}"))),
    "thousands": text("a,b", lines('{a},"{b:,}"')),
    "european thousands": text("a;b", european(lines("{a};{b:,}"))),
    "title rows": text("Run 7,", "exported on 3 May", "", CLEAN),
    "oscilloscope": text(
        "Model,DS1054,", "Points,40,", "Time,a,b", "(s),(V),(V)", lines("{n}e-6,{a},{b}")
    ),
    "comments": text("# logger 2.1", "# a b", lines("{a} {b}"), "# end"),
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "closing remark": CLEAN + "Source: the lab\n",
    "remarks below spaced columns": text(
        "a b", lines("{a} {b}"), "-----", "Values of 1824 are a guess."
    ),
    "year column": text("YEAR,a,b", lines("{n},{a},{b}", 1700)),
    "index column": text(",a,b", lines("{n},{a},{b}", 0)),
    "unnamed counter": text(lines("{n},{a},{b}")),
    "iso dates": text("when,a,b", lines("2023-{month:02}-{day:02} 10:00,{a},{b}")),
    "day first": text("Date;a;b", lines("{day:02}.{month:02}.2023;{a};{b}")),
    "month first, newest first": text("Date,a,b", lines("{month}/{day}/2023,{a},{b}")[::-1]),
    "a column of text": text("a,note,b", lines("{a},ok,{b}")),
}


def read(tmp_path, content, *columns, name="d.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_dataset(tmp_path / name, *columns)


@pytest.mark.filterwarnings("ignore:.*newest row first")
@pytest.mark.parametrize("form", SAME)
def test_tables_as_people_save_them(form, tmp_path):
    data = read(tmp_path, SAME[form])
    assert np.array_equal(data.inputs[0], VALUES)
    assert data.input_names == ["a", "b"] or not data.named


@pytest.mark.parametrize("header", [[], ["x"], ["A long title", "", "x"]])
@pytest.mark.parametrize("mark", ".,")
def test_a_single_column(header, mark, tmp_path):
    data = read(tmp_path, text(header, lines("{a:.3f}")).replace(".", mark))
    assert np.array_equal(data.inputs[0], VALUES[:, :1])
    assert data.named == bool(header)


def test_compressed_tables_and_arrays(tmp_path):
    assert np.array_equal(
        read(tmp_path, gzip.compress(CLEAN.encode()), name="d.csv.gz").inputs[0], VALUES
    )
    np.save(tmp_path / "d.npy", VALUES)
    assert np.array_equal(read_dataset(tmp_path / "d.npy").inputs[0], VALUES)


def with_line(number, line):
    rows = CLEAN.splitlines()
    return text(rows[: number - 1], line, rows[number:])


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "empty"),
        ("a,b\n", "no column of numbers"),
        (with_line(9, "1,nan"), "line 9, column 'b'"),
        (with_line(2, "1,"), "line 2, column 'b' is empty"),
        (with_line(2, "oops,2"), "line 2, column 'a' holds 'oops'"),
        (with_line(41, "-inf,2"), "line 41, column 'a' holds '-inf'"),
        (text("x", "#DIV/0!", lines("{a}")), "line 2, column 'x' holds '#DIV/0!'"),
        (text("x", "about 1.5", lines("{a}")), "line 2, column 'x' holds 'about 1.5'"),
        (text("x", lines("{a}"), '""', "1"), "line 42, column 'x'"),
        (with_line(5, "1,2,3"), "line 5 has more"),
        (CLEAN.replace("a,b", "a,a"), "two columns named 'a'"),
        (text("Year,a", lines("{n},", 1700)), "only columns that count time"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("3,5\n17,25\n2,125\n9,5\n", "two numbers or one with a decimal comma"),
        ("a\tb\n1,234\t1\n2,500\t2\n7,125\t2\n", "decimal comma or a thousands"),
        (text("time,a", lines("{day},{a}")), "line 30: column 'time' is out of order"),
    ],
)
def test_bad_tables_name_the_cause(content, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, content)


def test_a_falling_ramp_is_a_signal_and_not_a_clock_that_runs_backwards(tmp_path):
    data = read(tmp_path, text("charge,a", lines("-{n},{a}")))
    assert np.array_equal(data.inputs[0], np.column_stack([-np.arange(1, 41), VALUES[:, 0]]))


@pytest.mark.filterwarnings("ignore:.*newest row first")
@pytest.mark.parametrize("order", [1, -1])
def test_a_calendar_of_years_by_months_is_one_series(order, tmp_path):
    cells = [*(f"{a:.3f}" for a in VALUES[:, 0]), *[""] * 8]
    rows = [f"{2000 + y},{','.join(cells[12 * y :][:12])},99" for y in range(4)][::order]
    header = "Year,Jan,Feb,Mar,Apr,May,June,July,Aug,Sept,Oct,Nov,Dec,Annual"
    assert np.array_equal(read(tmp_path, text(header, rows)).inputs[0], VALUES[:, :1])
    with pytest.raises(InputError, match=r"line \d, column 'value' is empty"):
        read(tmp_path, text(header, rows).replace(f",{cells[15]},", ",,"))


def test_a_gap_in_time_is_reported(tmp_path):
    rows = lines("{n},{a}")
    with pytest.warns(UserWarning, match="line 12: column 'time' skips ahead"):
        read(tmp_path, text("time,a", rows[:10], rows[15:]))


def test_columns_are_found_in_any_case_or_by_position(tmp_path):
    data = read(tmp_path, CLEAN, ["B"], ["1"])
    assert (data.input_names, data.target_names) == (["b"], ["a"])
    with pytest.raises(InputError, match="no column 'c': its columns are 'a', 'b'"):
        read(tmp_path, CLEAN, ["c"])


def test_a_designs_inputs_are_matched_by_name(tmp_path):
    design = design_of(CORES["fixed"]()).replace(settings={"named_inputs": True})
    (tmp_path / "d.csv").write_text(text("other,IN1,in0", lines("{b},{b},{a}")))
    assert np.array_equal(read_inputs(tmp_path / "d.csv", design).inputs[0], VALUES)
    (tmp_path / "d.csv").write_text(CLEAN)
    with pytest.raises(InputError, match="no column 'in0'"):
        read_inputs(tmp_path / "d.csv", design)


def test_labelled_sequences_in_a_table(tmp_path):
    data = read(
        tmp_path, "sequence,step,x,label\nq,1,6.5,up\nq,0,5.5,up\np,0,1.5,down\nq,2,7.5,up\n"
    )
    assert [x.ravel().tolist() for x in data.inputs] == [[5.5, 6.5, 7.5], [1.5]]
    assert data.labels == ["up", "down"]


TS = "# note\n@problemName t\n@classLabel true A b\n@data\n1,2,3:4,5,6:A\n\n7,?:8,?:b\n"


def test_ts_files(tmp_path):
    data = read(tmp_path, TS, name="d.TS")
    assert [x.tolist() for x in data.inputs] == [[[1, 4], [2, 5], [3, 6]], [[7, 8]]]
    assert data.labels == ["A", "b"]


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ("1,?,3:4,5,6:A", "step 2"),
        ("1:A", "1 channels"),
        ("1,2:3:A", "one length"),
        ("1:2:c", "'c'"),
    ],
)
def test_bad_ts_cases_name_their_line(case, complaint):
    with pytest.raises(InputError, match=f"line 8.*{complaint}"):
        parse_ts(TS + case, "d.ts")


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(
    st.sampled_from([TS, *SAME.values()]),
    st.integers(0, 90),
    st.text(',;:\n\t "#@?.-1ex', max_size=5),
    st.integers(0, 400),
)
def test_damaged_files_are_read_or_refused(content, at, junk, kept):
    content = content[:at] + junk + content[at + 1 :][:kept]
    try:
        if "@" in content[:12]:
            sequences = parse_ts(content, "d.ts")[0]
        else:
            table = text_table(content, "d.csv")
            sequences = [
                table.numbers([name])[table.sequences(None)[0]] for name in table.signals()
            ]
    except InputError:
        return
    assert all(np.isfinite(sequence).all() for sequence in sequences)


def test_text_stays_text_in_a_spreadsheet():
    written = to_csv(["=cmd()"], np.array(["@SUM(A1)", "-1", 'a,"b"']))
    assert written == '\'=cmd()\n\'@SUM(A1)\n-1\n"a,""b"""\n'
