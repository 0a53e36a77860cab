"""A known table, written in random combinations of forms, comes back whole."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import read

from bitpond.host.reading.stream import Stream
from bitpond.host.results import in_file_order, to_csv
from bitpond.host.tables.choices import Choices

CLOCKS = {
    (): [],
    ("time",): ["%Y-%m-%dT%H:%M:%S"],
    ("Datum",): ["%d.%m.%Y %H:%M"],
    ("date", "time"): ["%m/%d/%Y", "%H:%M"],
    ("Year", "Month", "Day", "Hour"): ["%Y", "%m", "%d", "%H"],
    ("timestamp",): ["%Y%m%d%H%M%S"],
}
EXTRAS = {"note": "fine", "site": "7", "spare": ""}
FORMS = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 1000),
        "separator": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "number": st.sampled_from(["{}", "{:,}", "{:.9e}", "{} °C"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "newline": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
        "clock": st.sampled_from(list(CLOCKS)),
        "order": st.sampled_from(["oldest", "newest", "shuffled"]),
        "sequences": st.integers(1, 3),
        "extras": st.lists(st.sampled_from(list(EXTRAS)), unique=True),
        "above": st.sampled_from([[], ["Run 7", ""], ["# made by a logger", "#"]]),
        "below": st.sampled_from([[], ["", ""], ["End of the record"]]),
        "units": st.booleans(),
        "missing": st.sampled_from([None, "", "NA", "NaN"]),
    }
)


def written(form):
    """The file, the values of its sequences, and which of those each line of data holds."""
    rng, count = np.random.default_rng(form["seed"]), form["sequences"]
    values = np.round(rng.normal(size=(count, 30, 2)) * [1, 3000], 2)
    start = datetime(2023, 12, 31, 5) + timedelta(days=form["seed"] % 2 * 20)

    def cells(s, n):
        numbers = [form["number"].format(v) for v in values[s, n].tolist()]
        if form["decimal"] == ",":
            numbers = [number.translate(str.maketrans(".,", ",.")) for number in numbers]
        if form["missing"] is not None and n == 9:
            numbers[1] = form["missing"]
        time = [f"{start + timedelta(hours=n):{part}}" for part in CLOCKS[form["clock"]]]
        return [*time, *[f"r{s}"] * (count > 1), *numbers, *map(EXTRAS.get, form["extras"])]

    places = [(s, n) for s in range(count) for n in range(30)]
    if form["clock"] and form["order"] != "oldest":
        places = places[::-1] if form["order"] == "newest" else rng.permutation(places).tolist()
    names = [*form["clock"], *["trial"] * (count > 1), "Wärme", "flow, total", *form["extras"]]
    units = [["(°C)" if name == "Wärme" else "(-)" for name in names]] * form["units"]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=form["separator"], quoting=form["quoting"])
    writer.writerows([names, *units, *(cells(*place) for place in places)])
    lines = [*form["above"], *file.getvalue().splitlines(), *form["below"]]
    if form["missing"] is not None:
        values[:, 9, 1] = values[:, 8, 1]
    return form["newline"].join(lines).encode(form["encoding"]), values, places


@settings(max_examples=100)
@given(FORMS)
def test_a_table_comes_back_and_results_go_back_to_their_lines(tmp_path_factory, form):
    content, values, places = written(form)
    data = read(tmp_path_factory.getbasetemp(), content)
    assert data.input_names == ["Wärme", "flow, total"]
    assert np.array_equal(data.inputs, values[list(dict.fromkeys(s for s, _ in places))])
    assert set(data.origin.facts["unused"]) == set(form["extras"])
    results = in_file_order(data, np.vstack(data.inputs), per_sequence=False)[0]
    assert np.array_equal(results, [values[s, n] for s, n in places])


class Dripping(io.BytesIO):
    def read1(self, size):
        return super().read1(self.size)


@settings(max_examples=40)
@given(FORMS, st.sampled_from([23, 1 << 16]))
def test_a_stream_gives_what_the_file_does(tmp_path_factory, form, size):
    content, values, _ = written(form | {"order": "oldest"})
    roles, source = read(tmp_path_factory.getbasetemp(), content).roles, Dripping(content)
    source.size = size
    stream = Stream(source, roles, Choices(encoding=form["encoding"]))
    assert stream.keys == [*(roles.time or ()), *roles.sequence]
    batches = list(stream.batches())
    assert np.array_equal(np.vstack([batch.inputs for batch in batches]), np.vstack(values))
    assert sum(batch.ends for batch in batches) == len(values)


def test_text_stays_text_in_a_spreadsheet():
    rows, keys = np.array(["@SUM(A1)", "-1", 'a,"b"']), {"+k": ["=1", "-1,5", "x"]}
    assert to_csv(["=cmd()"], rows, keys=keys).splitlines() == [
        "'=cmd(),'+k",
        "'@SUM(A1),'=1",
        '-1,"-1,5"',
        '"a,""b""",x',
    ]
