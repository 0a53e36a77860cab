"""Recordings and images as users save them."""

import numpy as np
import pytest
import soundfile
from PIL import Image

from bitpond.host import cochleagram, image_columns, read_image
from bitpond.host.data import read_dataset
from bitpond.model import Cochlea, Columns, InputError

PICTURE = np.kron([[0, 1, 0.4], [1, 0.8, 0]], np.ones((8, 8)))


def chirp(rate):
    t = np.arange(int(0.4 * rate)) / rate
    return 0.5 * np.sin(2 * np.pi * (300 * t + 3000 * t**2)) * np.sin(np.pi * t / 0.4)


def test_a_tone_lands_in_its_band():
    levels = cochleagram(np.sin(2 * np.pi * 1000 * np.arange(4000) / 8000), 8000)
    centres = 700 * np.expm1(np.linspace(*np.log1p([60 / 700, 3900 / 700]), 26))[1:-1]
    assert levels.shape == (42, 24)
    assert set(levels.argmax(axis=1)) == {np.abs(centres - 1000).argmin()}
    assert (levels.max(), levels[20].min()) == (1, pytest.approx(0, abs=0.01))


@pytest.mark.parametrize(
    ("rate", "subtype", "gains"),
    [
        (8000, "PCM_U8", [1]),
        (11025, "PCM_16", [0.05]),
        (44100, "PCM_24", [1, -1]),
        (48000, "FLOAT", [0, 1]),
        (96000, "PCM_32", [1] * 6),
    ],
)
def test_rate_width_level_and_channels_make_little_difference(rate, subtype, gains, tmp_path):
    soundfile.write(tmp_path / "A.WAV", np.outer(chirp(rate), gains), rate, subtype)
    (levels,), clean = read_dataset(tmp_path).inputs, cochleagram(chirp(8000), 8000)
    assert np.abs(levels - clean).mean() < (0.04 if subtype == "PCM_U8" else 0.003)


def test_silence_around_a_word_is_trimmed():
    padded = cochleagram(np.pad(chirp(8000), (9600, 5000)), 8000)
    assert padded == pytest.approx(cochleagram(chirp(8000), 8000), abs=0.01)


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (["0_ann_3", "7_bob_0", "10_ann_1"], ["0", "10", "7"]),
        (["Dog12", "cat-1", "dog (2)", "._dog3"], ["dog", "cat", "dog"]),
        (["go/a", "go/b", "stop/a", ".trash/x"], ["go", "go", "stop"]),
        (["test/no_1", "train/yes_1"], ["no", "yes"]),
    ],
)
def test_labels_come_from_folders_or_names(files, labels, tmp_path):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", chirp(8000), 8000)
    (tmp_path / "notes.txt").write_text("not a recording")
    assert read_dataset(tmp_path).labels == labels


@pytest.mark.parametrize(
    ("samples", "rate", "complaint"),
    [
        (np.zeros(800), 8000, "is silent"),
        (chirp(4000), 4000, "need 7800"),
        ([], 8000, "samples in"),
    ],
)
def test_a_useless_recording_is_named(samples, rate, complaint, tmp_path):
    soundfile.write(tmp_path / "bad.wav", samples, rate)
    with pytest.raises(InputError, match=rf"bad.wav.*{complaint}|{complaint}.*bad.wav"):
        read_dataset(tmp_path, front_end=Cochlea())


@pytest.mark.parametrize("name", ["bad.wav", "bad.png"])
def test_a_file_that_is_not_what_its_name_says(name, tmp_path):
    (tmp_path / name).write_text("RIFF, but no more")
    with pytest.raises(InputError, match=name):
        read_dataset(tmp_path)


def test_a_recording_is_also_a_signal(tmp_path):
    soundfile.write(tmp_path / "s.wav", both := np.outer(chirp(8000), [1, 0.5]), 8000, "DOUBLE")
    assert (read_dataset(tmp_path / "s.wav").inputs[0] == both).all()


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.png", np.uint8(PICTURE * 255)),
        ("deep.png", np.uint16(PICTURE * 65535)),
        ("deep.pgm", np.uint16(PICTURE * 65535)),
        ("colour.jpg", np.uint8(np.dstack([PICTURE] * 3) * 255)),
        ("ink.png", np.uint8(np.dstack([PICTURE * 0] * 3 + [1 - PICTURE]) * 255)),
    ],
)
def test_images_of_every_depth_give_the_same_greys(name, pixels, tmp_path):
    Image.fromarray(pixels).save(tmp_path / name)
    assert read_image(tmp_path / name) == pytest.approx(PICTURE, abs=0.01)


def test_a_pbm_has_1_for_black_and_a_photo_may_lie_on_its_side(tmp_path):
    (tmp_path / "a.pbm").write_text("P1\n3 1\n1 0 0\n")
    assert read_image(tmp_path / "a.pbm").tolist() == [[0, 1, 1]]
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.uint8(np.rot90(PICTURE) * 255)).save(tmp_path / "b.jpg", exif=exif)
    assert read_image(tmp_path / "b.jpg") == pytest.approx(PICTURE, abs=0.01)


def test_an_image_is_its_columns_from_the_left():
    sharp = Columns(height=16, width=24, blur=0)
    assert (image_columns(PICTURE, sharp) == PICTURE.T).all()
    with pytest.raises(InputError, match="is 16 x 24 pixels, where 24 x 16"):
        image_columns(PICTURE.T, sharp)
