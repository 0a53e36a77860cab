"""A board that is already flashed must keep matching its design file."""

import hashlib
import json
from pathlib import Path

import pytest

from bitpond.model import Design, engine_of
from bitpond.model.base.spec import Later, Spec
from bitpond.model.engines.memory import bus_columns

SAVED = sorted((Path(__file__).parent / "saved").glob("*.design.json"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_saved_files_keep_their_ids_and_their_ram(path):
    pinned = json.loads(path.with_name(path.name.replace(".design", ".identity")).read_text())
    core = Design.load(path).core
    regions = engine_of(core).regions()
    layout = [[name, r.rows, list(map(list, r.widths.items()))] for name, r in regions.items()]
    image = json.dumps({n: words.tolist() for n, words in bus_columns(regions).items()})
    assert core.design_id() == pinned["design_id"]
    assert engine_of(core).shape_id().hex() == pinned["shape_id"]
    assert layout == pinned["regions"]
    assert hashlib.sha256(image.encode()).hexdigest()[:16] == pinned["ram"]


def test_a_later_field_is_written_only_when_it_is_used():
    class Grown(Spec):
        old: int = 0
        new: Later[tuple[int, ...]] = ()

    assert Grown().model_dump_json() == '{"old":0}'
    assert Grown(new=[1]).model_dump_json() == '{"old":0,"new":[1]}'
