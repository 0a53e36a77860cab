import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import VALUES, european, lines, notes, read, text

from bitpond.host.data import read_table
from bitpond.model import InputError

ROWS = lines("{a},{b}")
CLEAN = text("a,b", ROWS)
NAMED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16 with Excel's hint": text("sep=;", CLEAN.replace(",", ";")).encode("utf-16"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": text("| a | b |", "|---|---|", lines("| {a} | {b} |")),
    "aligned with spaces": text("   a   b", lines("{a:9} {b:11}")),
    "quotes and spaces": text('"a", "b"', lines('"{a}", "{b}"')),
    "single quotes": text("'a','b'", ROWS),
    "a header quoted whole": text('"a,b"', ROWS),
    "semicolons and decimal commas": text("a;b", european(lines("{a};{b}"))),
    "spaces and decimal commas": text("a b", european(lines("{a} {b}"))),
    "typeset minus signs": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "dashes for units": text("a,b", "-,-", ROWS),
    "thousands": text("a,b", lines('{a},"{b:,}"')),
    "european thousands": text("a;b", european(lines("{a};{b:,}"))),
    "units in the cells": text("a,b", lines("{a} °C,{b}mV")),
    "title rows": text("Run 7,", "exported on 3 May", "", CLEAN),
    "oscilloscope": text(
        "Model,DS1054,", "Points,40,", "Time,a,b", "(s),(V),(V)", lines("{n}e-6,{a},{b}")
    ),
    "a logger's four header rows": text(
        '"TOA5","site","CR1000","11","prog"',
        '"TIMESTAMP","RECORD","a","b"',
        '"TS","RN","Deg C","mV"',
        '"","","Avg","Smp"',
        lines('"{t}",{n},{a},{b}'),
    ),
    "a ticker below the names": text("Price,a,b", "Ticker,X,X", "Date,,", lines("{t},{a},{b}")),
    "groups above the names": text("when,indoors,", "time,a,b", lines("{t},{a},{b}")),
    "names and units as comments": text("#hh a b", "#hr degC hPa", lines("{t:%H} {a} {b}")),
    "descriptions below the names": text("time,a,b", "when,air,sun", lines("{t},{a},{b}")),
    "one name for a date and its time": text("timestamp a b", lines("{t} {a} {b}")),
    "a wider header": text("a,b,remark", ROWS),
    "a wider header between spaces": text("a b remark", lines("{a} {b}")),
    "comments": text("# logger 2.1", "# a b", lines("{a} {b}"), "# end"),
    "a long preamble": text(["# the small print, and more"] * 500, CLEAN),
    "rows that start with #": text("tag,a,b", lines("#{n},{a},{b}")),
    "some rows that start with #": text("tag,a,b", lines("x{n},{a},{b}")).replace("x2", "#2"),
    "empty lines": CLEAN.replace("\n", "\n\n  \n") + ",\n,\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "closing remark": CLEAN + "Source: the lab\n",
    "totals": text("time,a,b", lines("{t},{a},{b}"), "Total,1,2"),
    "remarks below spaced columns": text(
        "a b", lines("{a} {b}"), "-----", "No values of 1824 are known."
    ),
    "a note of two lines": text("a,note,b", lines("{a},ok,{b}")).replace("ok", '"o\nk"', 1),
    "names of two lines": text('"the\ntime",a,b', lines("{t},{a},{b}")),
    "a serial plotter": text("booting", lines("a:{a},b:{b}")),
    "a serial plotter with times": text(lines("{t:%H:%M:%S}.000 -> a: {a}\tb: {b}")),
}
UNNAMED = {
    "no header": text(ROWS),
    "remarks that are no names": text("# Please cite", "# levels in metres", lines("{a} {b}")),
    "a title": text("Survey of the pond", lines("{a} {b}")),
    "a serial monitor": text(lines("{t:%H:%M:%S}.000 -> {a},{b}")),
    "settings beside the data": text(lines(",,{n}e-3,{a},{b},")).replace(",,", "Length,40,", 1),
}


@pytest.mark.parametrize("form", [*NAMED, *UNNAMED])
def test_tables_as_people_save_them(form, tmp_path):
    data = read(tmp_path, (NAMED | UNNAMED)[form])
    assert np.array_equal(data.inputs[0], VALUES)
    assert (data.input_names == ["a", "b"]) == data.roles.named == (form in NAMED)


@pytest.mark.parametrize("header", [[], ["x"], ["A long title", "", "x"]])
@pytest.mark.parametrize("mark", ".,")
def test_a_single_column(header, mark, tmp_path):
    data = read(tmp_path, text(header, lines("{a:.3f}")).replace(".", mark))
    assert np.array_equal(data.inputs[0], VALUES[:, :1])
    assert data.roles.named == bool(header)


def test_a_compressed_table(tmp_path):
    data = read(tmp_path, gzip.compress(CLEAN.encode()), name="d.csv.gz")
    assert np.array_equal(data.inputs[0], VALUES)


def test_names_repeated_over_two_rows_are_joined(tmp_path):
    header = ["Price,Close,Close,High,High", "Ticker,X,Y,X,Y", "Date,,,,"]
    data = read(tmp_path, text(header, lines("{t},{a},{b},{b},{a}")))
    assert data.input_names == ["Close X", "Close Y", "High X", "High Y"]


@pytest.mark.parametrize("late", [0, 3000])
def test_one_number_format_holds_for_the_whole_file(late, tmp_path):
    rows = ["987;1", "986;2"] * late + ["1.043;2,5", "1.100;3"]
    assert read(tmp_path, text("a;b", rows)).inputs[0][-2:].tolist() == [[1043, 2.5], [1100, 3]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_no_character_is_replaced(encoding, tmp_path):
    rows = [f"{n // 4},{n % 3}.5,{['Tür', 'Tör'][n // 4 % 2]}" for n in range(40)]
    data = read(tmp_path, text("seq,x,label", rows).encode(encoding))
    assert data.labels[:2] == ["Tür", "Tör"]
    assert data.origin.facts["encoding"] == encoding


@pytest.mark.parametrize(
    ("content", "choices", "names", "first"),
    [
        ("温度\n1.5\n2\n".encode("shift_jis"), {"encoding": "shift_jis"}, ["温度"], [1.5]),
        ("a:b\n1.5:7\n2:3\n", {"separator": ":"}, ["a", "b"], [1.5, 7]),
        ("3,5\n17,25\n2,125\n", {"separator": "comma"}, ["column1", "column2"], [3, 5]),
        ("3,5\n17,25\n2,125\n", {"decimal": "comma"}, ["column1"], [3.5]),
        ("a\tb\n1,234\t1\n2,500\t2\n", {"decimal": "point"}, ["a", "b"], [1234, 1]),
        ("a\tb\n1,234\t1\n2,500\t2\n", {"decimal": ","}, ["a", "b"], [1.234, 1]),
        ("50,60\n1.5,7\n2,3\n", {"header": 1}, ["50", "60"], [1.5, 7]),
        ("a,b\n1.5,7,1\n2,3,4\n", {"header": 1}, ["a", "b", "column3"], [1.5, 7, 1]),
        ("a,a\n1.5,7\n2,3\n", {"header": 0}, ["column1", "column2"], [1.5, 7]),
    ],
)
def test_each_part_of_the_form_can_be_told(content, choices, names, first, tmp_path):
    data = read(tmp_path, content, **choices)
    assert (data.input_names, data.inputs[0][0].tolist()) == (names, first)


def with_line(number, line, table=CLEAN):
    rows = table.splitlines()
    return text(rows[: number - 1], line, rows[number:])


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "empty"),
        ("a,b\n", "no column of numbers"),
        (with_line(2, "oops,2"), "line 2, column 'a' holds 'oops'"),
        (with_line(41, "-inf,2"), "line 41, column 'a' holds '-inf'"),
        (with_line(9, "x,2").replace("\n", "\n\n# so\n", 2), "line 13, column 'a' holds 'x'"),
        (text("x", "#DIV/0!", lines("{a}")), "line 2, column 'x' holds '#DIV/0!'"),
        (text("x", "about 1.5", lines("{a}")), "line 2, column 'x' holds 'about 1.5'"),
        (with_line(5, "1,2,3"), "line 5 has more"),
        (with_line(5, "1", NAMED["aligned with spaces"]), "line 5 has fewer"),
        (with_line(7, "1.5;2", NAMED["european thousands"]), "line 7.*have a decimal comma"),
        (with_line(7, "1,5\t2", NAMED["tabs"]), "line 7.*have a decimal point"),
        (with_line(7, "1 °C,2V", NAMED["units in the cells"]), "line 7, column 'b' holds '2V'"),
        (CLEAN.replace("a,b", "a,a"), "two columns named 'a'"),
        (text("Date,a", lines("{t},{a},{b}")), "line 1 has 2 names for 3 columns.*--header"),
        pytest.param(f"a\n1.5\n{'1' * 100_000}x\n2\n", "line 3", id="a very long cell"),
        pytest.param(",".join(["1"] * 70_000), "more than 65,536 columns", id="one long row"),
        pytest.param(",".join(["1.5"] * 1100), "--rows sequences", id="a series in one row"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        ("3,5\n17,25\n2,125\n9,5\n", "two numbers or one with a decimal comma"),
        ("a\tb\n1,234\t1\n2,500\t2\n7,125\t2\n", "decimal comma or a thousands.*--decimal"),
        ("a;b\n987;1\n1.043;2\n995;2\n", "decimal point or a thousands.*--decimal"),
    ],
)
def test_bad_tables_name_the_cause(content, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, content)


def test_lines_that_are_left_out_are_told(tmp_path):
    assert "from line 9" in notes(read(tmp_path, with_line(9, "#1.5,2")))
    assert "'Total,1,2'" in notes(read(tmp_path, NAMED["totals"]))
    assert "from line 3" in notes(read(tmp_path, "x\n1.5\n\n2\n"))
    assert not notes(read(tmp_path, NAMED["empty lines"]))


def test_a_table_gives_its_columns_as_they_are(tmp_path):
    (tmp_path / "d.csv").write_text(text("a,b,kind,", lines("{a},{b},x,")))
    table = read_table(tmp_path / "d.csv")
    *features, label = table.kinds
    assert np.array_equal(table.numbers(features), VALUES)
    assert table.labels(label) == ["x"] * 40


@settings(max_examples=250)
@given(
    st.sampled_from([form for form in (NAMED | UNNAMED).values() if isinstance(form, str)]),
    st.integers(0, 120),
    st.text(',;:\n\t "#@?.-1ex', max_size=5),
    st.integers(0, 400),
)
def test_damaged_files_are_read_or_refused(tmp_path_factory, content, at, junk, kept):
    try:
        data = read(tmp_path_factory.getbasetemp(), content[:at] + junk + content[at + 1 :][:kept])
    except InputError:
        return
    assert all(np.isfinite(sequence).all() for sequence in data.inputs)
