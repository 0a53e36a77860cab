import numpy as np
import pytest
from designs import CORES, design_of
from tables import VALUES, lines, notes, read, text

from bitpond.host.data import read_inputs, read_test
from bitpond.model import InputError, Roles


def test_every_column_is_used_or_listed_with_its_reason(tmp_path):
    rows = lines("{t},{n},{a},7,,ok,{b}")
    rows = [f"{row},{n % 3 == 0},{n * n % 11},{'5' * (n == 2)}" for n, row in enumerate(rows)]
    data = read(tmp_path, text("when,packet,a,site,void,note,b,open,userId,event", rows))
    assert data.input_names == ["a", "b", "open"]
    assert data.inputs[0][:4, 2].tolist() == [1, 0, 0, 1]
    assert data.origin.facts["unused"] == {
        "packet": "a counter",
        "site": "constant",
        "void": "empty",
        "note": "text",
        "userId": "an identifier",
        "event": "nearly empty",
    }
    assert "site (constant)" in data.origin.summary[-1]


def test_columns_are_found_in_any_case_by_position_or_with_commas_in_their_names(tmp_path):
    content = text('time,note,"Temp, °C",B (mV)', lines("{t},,{a},{b}"))
    data = read(tmp_path, content, "temp, °c,b", "3")
    assert (data.input_names, data.target_names) == (["Temp, °C", "B (mV)"], ["Temp, °C"])
    with pytest.raises(InputError, match="no column 'c': its columns are 'time', 'note'"):
        read(tmp_path, content, "c")
    with pytest.raises(InputError, match="only columns that count time"):
        read(tmp_path, text("Year,a", lines("{n},", 1700)))


def test_a_missing_input_holds_and_a_missing_target_is_nan(tmp_path):
    data = read(tmp_path, "u,y\nNA,1\n2.5,\n,\n4,nan\n?,5\n", "u", "y")
    assert data.inputs[0].ravel().tolist() == [2.5, 2.5, 2.5, 4, 4]
    assert np.array_equal(data.targets[0].ravel(), [1, np.nan, np.nan, np.nan, 5], equal_nan=True)
    assert "line 2, column 'u' is missing: 3 such input" in notes(data)
    assert "line 3, column 'y' is missing: 3 such target" in notes(data)


def test_no_value_is_held_from_one_sequence_into_the_next(tmp_path):
    data = read(tmp_path, "seq,x\n1,1.5\n1,2\n2,\n2,7\n")
    assert data.inputs[1].ravel().tolist() == [7, 7]


def test_labelled_sequences_in_a_table(tmp_path):
    data = read(tmp_path, "sequence,step,x,label\nq,1,6.5,up\nq,0,5.5,up\np,0,1.5,none\nq,2,7.5,\n")
    assert [x.ravel().tolist() for x in data.inputs] == [[5.5, 6.5, 7.5], [1.5]]
    assert data.labels == ["up", "none"]


@pytest.mark.parametrize("timed", [False, True])
def test_trials_that_are_numbered_afresh_for_each_subject(timed, tmp_path):
    rows = [f"{n // 20},{n // 5 % 4},{f'{n % 5},' * timed}{a}" for n, a in enumerate(VALUES[:, 0])]
    data = read(tmp_path, text(f"subject,trial,{'time,' * timed}x", rows))
    assert np.array_equal(data.inputs, VALUES[:, :1].reshape(8, 5, 1))


def test_repeated_times_split_the_series_or_name_the_column_that_would(tmp_path):
    pairs = zip(lines("{t},{{}},{a}"), lines("{t},{{}},{b}"), strict=True)
    content = text("date,where,x", [row for pair in pairs for row in pair])
    named, numbered = content.format(*["in", "out"] * 40), content.format(*[4, 9] * 40)
    assert np.array_equal(np.hstack(read(tmp_path, named).inputs), VALUES)
    with pytest.raises(InputError, match="--sequence where"):
        read(tmp_path, numbered)
    assert np.array_equal(np.hstack(read(tmp_path, numbered, (), (), "where").inputs), VALUES)
    assert len(read(tmp_path, named, (), (), "none").inputs) == 1


def test_what_is_learnt_of_sequences_and_of_rows(tmp_path):
    def with_column(name, cell):
        rows = [f"{n // 4},{a},{cell(n)}" for n, a in enumerate(VALUES[:, 0])]
        return read(tmp_path, text(f"seq,x,{name}", rows), (), name)

    assert with_column("label", lambda n: n // 4 % 2 + 0.5).labels[:2] == ["0.5", "1.5"]
    assert with_column("wear", lambda n: n // 4 * 0.25).values[:3] == [0, 0.25, 0.5]
    rows = with_column("activity", lambda n: ["sit", "", "walk"][n % 3]).row_labels
    assert rows[0].tolist() == ["sit", None, "walk", "sit"]
    assert with_column("class", lambda n: n % 2).row_labels[0].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "names", ["I,Q", "rx_i,rx_q", "I_in,Q_in", "z_re,z_im", "real,imag", "I1,Q1"]
)
def test_i_and_q_columns_are_known_by_name(names, tmp_path):
    i, q = names.split(",")
    rows = [f"{a},{b},{c}" for (a, b), c in zip(VALUES, VALUES[::-1, 0], strict=True)]
    content = text(f"{q},gain,{i}", rows)
    data = read(tmp_path, content)
    assert (data.roles.complex, data.input_names) == (((i, q),), ["gain", i, q])
    assert read(tmp_path, content, complex="none").roles.complex == ()
    assert read(tmp_path, content, complex=f"{q}:gain").roles.complex == ((q, "gain"),)
    assert read(tmp_path, text(names, lines("{a},{b}"))).roles.complex == ()


def test_a_test_file_is_read_by_the_training_files_roles(tmp_path):
    training = read(tmp_path, text("time,x,y", lines("{n},{a},{b}")), "3", "2")
    for content in (text("X,more,y", lines("{a},1,{b}")), text(lines("{n},{a},{b}"))):
        (tmp_path / "test.csv").write_text(content)
        test = read_test(tmp_path / "test.csv", training)
        assert np.array_equal(np.hstack(test.targets + test.inputs), VALUES)


def test_a_design_from_before_roles_were_saved(tmp_path):
    settings, path = {"named_inputs": True, "sequence_column": "take"}, tmp_path / "d.csv"
    design = design_of(CORES["fixed"]()).replace(settings=settings)
    path.write_text(text("take,IN1,in0", lines("{t:%d},{b},{a}")))
    data = read_inputs(path, design)
    assert len(data.inputs) == 2
    assert np.array_equal(np.vstack(data.inputs), VALUES)
    path.write_text(text(lines("{n},{a},{b}")))
    assert np.array_equal(read_inputs(path, design).inputs[0], VALUES)
    path.write_text(text("a,b", lines("{a},{b}")))
    with pytest.raises(InputError, match="no column 'in0'"):
        read_inputs(path, design)


def test_a_designs_input_is_a_signal_even_where_it_looks_like_a_clock(tmp_path):
    design = design_of(CORES["fixed"]()).replace(roles=Roles(columns=["in0", "in1"]))
    (tmp_path / "d.csv").write_text(text(lines("-{n},7")))
    assert read_inputs(tmp_path / "d.csv", design).inputs[0][:2].tolist() == [[-1, 7], [-2, 7]]
