from pathlib import Path

import numpy as np
from PIL import Image

PATTERNS = np.random.default_rng(0).integers(0, 2, (3, 8, 12)).astype(np.uint8) * 255


def test_a_memory_from_image_files_to_verilog(bitpond):
    Path("stored").mkdir()
    Image.fromarray(PATTERNS[0]).convert("RGBA").save("stored/a.png")
    Image.fromarray(PATTERNS[1]).convert("1").save("stored/b.pbm")
    Image.fromarray(PATTERNS[2]).save("stored/c.JPG", quality=95)
    assert bitpond("pll store stored -o m.json --json").json()["patterns"] == 3

    recall = "pll recall m.json stored --flip 0.15 --json"
    results = bitpond(recall).json()["results"]
    assert [(r["status"], r["nearest"]) for r in results] == [("stored", name) for name in "abc"]
    assert bitpond(f"{recall} --on rtl").json()["results"] == results
    assert "stored pattern b" in bitpond("pll recall m.json stored/b.pbm --flip 0.1 -o out").out
    assert np.array_equal(Image.open("out/b-recalled.png").convert("L"), PATTERNS[1])
    assert Image.open("out/b-phases.png").width > 500

    header, row = bitpond("predict m.json stored/c.JPG").out.splitlines()
    assert (
        float(dict(zip(header.split(","), row.split(","), strict=True))["predicted_nearest"]) == 2
    )
    Image.fromarray(PATTERNS[0].T).save("turned.png")
    assert "turned.png is 8 x 12 pixels, where 12 x 8" in bitpond(recall, "turned.png").error()
    assert "is no PLLMatcher" in bitpond("pll match m.json stored").error()


def test_a_matcher_rejects_a_part_with_a_flaw_and_shows_where(bitpond):
    good = np.random.default_rng(0).integers(0, 40_000, (4, 6)).astype(np.uint16)
    flawed = good + 3000
    flawed[2, 3] += 20_000
    for name, image in {"good": good, "bright": good + 3000, "flawed": flawed}.items():
        Image.fromarray(image).save(f"{name}.png")
    assert (
        "does not go with" in bitpond("pll store good.png -o m.json --tolerance 1 --rule x").error()
    )
    assert bitpond("pll store good.png -o m.json --tolerance 0.1").status == 0
    assert bitpond("pll match m.json bright.png flawed.png -o out").out.splitlines() == [
        "bright.png: accepted; 0 pairs failed to lock",
        "flawed.png: rejected; 1 pairs failed to lock",
    ]
    assert np.argwhere(~np.array(Image.open("out/flawed-failures.png"))).tolist() == [
        [2, 2],
        [2, 3],
    ]
