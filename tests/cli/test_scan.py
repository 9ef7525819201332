"""`plexa scan` and the training of experts. NumPy in double gives the expected maps."""

import csv
import io
import json
import os
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import PLEXA
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from safetensors.numpy import load_file
from sklearn.datasets import load_sample_image

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
STORED = Path(__file__).parent.parent / "formats" / "fixtures" / "v2-expert.plx"
RINGS = f"{EXAMPLES}/rings.png --points {EXAMPLES}/rings.csv"


@pytest.fixture(scope="module")
def expert(tmp_path_factory):
    path = tmp_path_factory.mktemp("expert") / "ring.plx"
    line = f"train {RINGS} --patch 11x9 --pca 40 --whiten --samples 1000 --epochs 10 -q -o {path}"
    subprocess.run([PLEXA, *line.split()], check=True)
    return path


@pytest.fixture(scope="module")
def photo():
    """A roof against a sky that is nearly flat."""
    return Image.fromarray(load_sample_image("china.jpg")[20:120, 190:330])


def plain_map(model, pixels):
    tensors = {name: value.astype(np.float64) for name, value in load_file(model).items()}
    width, height = json.loads(load_file(model)["model"].tobytes())["projection"]["patch"]
    windows = sliding_window_view(np.asarray(pixels, np.float64), (height, width))
    x = windows.reshape(*windows.shape[:2], -1)
    x = x - x[..., :1]
    spread = x.std(-1, keepdims=True)
    x = (x - x.mean(-1, keepdims=True)) / np.where(spread > 0, spread, 1)
    x = (x - tensors["projection.mean"]) @ tensors["projection.matrix"].T
    biases = tensors["weights.biases"][x.shape[-1] :]
    hidden = np.maximum(x @ tensors["weights.bundle0"] + biases[:-2], 0)
    shares = np.exp(hidden @ tensors["weights.bundle1"] + biases[-2:])
    return shares[..., 1] / shares.sum(-1)


def scan(plexa, model, name, options=""):
    plexa(f"scan {model} {name} -o map.npy {options}")
    return np.load("map.npy")


def peaks(text):
    return np.array([(int(row["x"]), int(row["y"])) for row in csv.DictReader(io.StringIO(text))])


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, lines, depth=8, colours=0, interlaced=False):
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colours, 0, 0, interlaced))
    body = zlib.compress(b"".join(b"\0" + line.tobytes() for line in lines))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", body) + chunk(b"IEND", b"")


@pytest.mark.parametrize("device", ["cpu", "reference", "opencl"])
def test_a_photograph_gives_the_plain_pipelines_map(plexa, expert, photo, device):
    if device == "opencl" and "compute units" not in plexa("list devices").stdout:
        pytest.skip("OpenCL has no device")
    grey = np.array(photo.convert("L"))
    grey[:30, :30], grey[70:, :30], grey[12, 12] = 255, 0, 254
    Image.fromarray(grey).save("photo.png")
    want = plain_map(expert, grey)
    assert np.ptp(want) > 0.3
    assert np.abs(scan(plexa, expert, "photo.png", f"--device {device}") - want).max() < 1e-5


def test_the_stored_expert_of_version_2_opens_whole(plexa, photo):
    photo.convert("L").save("photo.png")
    want = plain_map(STORED, photo.convert("L"))
    assert np.abs(scan(plexa, STORED, "photo.png") - want).max() < 1e-5
    assert "patch: 3 x 3\nnormalisation: deviation\npca: 4 of 9" in plexa("info", STORED).stdout
    plexa("convert", STORED, "copy.plx")
    renumbered = STORED.read_bytes().replace(b'"version":"2"', b'"version":"3"')
    assert Path("copy.plx").read_bytes()[:-4] == renumbered[:-4]  # all but the checksum


def test_every_format_gives_the_same_map(plexa, expert, photo):
    grey = np.array(photo.convert("L"))
    wide, (height, width) = grey.astype(np.uint16) * 257, grey.shape
    for mode, name in [("L", "a.png"), ("LA", "b.png"), ("RGBA", "c.png"), ("P", "d.png")]:
        Image.fromarray(grey).convert(mode).save(name)
    Image.fromarray(grey).save("e.pgm")
    Image.fromarray(grey).convert("RGB").save("f.ppm")
    Image.fromarray(wide).save("g.png")
    Path("h.pgm").write_text(
        f"P2\n# by hand\n{width} {height}\n255\n{' '.join(map(str, grey.flat))}"
    )
    Path("i.pgm").write_bytes(b"P5 %d %d 65535\n" % (width, height) + wide.astype(">u2").tobytes())
    Path("j.png").write_bytes(png(width, height, np.dstack([wide] * 3).astype(">u2"), 16, 2))
    adam7 = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    lines = [line for y, dy, x, dx in [*adam7, (1, 2, 0, 1)] for line in grey[y::dy, x::dx]]
    Path("k.png").write_bytes(png(width, height, lines, interlaced=True))
    arrays = [grey, wide, grey.astype(">f8"), grey.astype("f2"), grey.astype("i2") - 300]
    for name, array in zip(
        "lmnopq", [*arrays, np.asfortranarray(np.dstack([grey] * 3))], strict=True
    ):
        np.save(name, array)
    names = sorted(path.name for path in Path().iterdir())
    plexa(f"scan {expert} -o map-{{}}.npy", *names)
    want = plain_map(expert, grey)
    for name in names:
        assert np.abs(np.load(f"map-{name[0]}.npy") - want).max() < 1e-5, name


def test_colour_becomes_luma_and_transparency_white(plexa, expert, photo):
    photo.save("photo.jpg")
    luma = Image.open("photo.jpg")
    luma.draft("L", luma.size)
    assert np.median(np.abs(scan(plexa, expert, "photo.jpg") - plain_map(expert, luma))) < 1e-5
    pixels = np.array(photo.convert("RGBA"))
    pixels[40:, 50:, 3] = 0
    Image.fromarray(pixels).save("photo.png")
    grey = np.where(pixels[..., 3], np.rint(pixels[..., :3] @ [0.299, 0.587, 0.114]), 255)
    wrong = np.abs(scan(plexa, expert, "photo.png") - plain_map(expert, grey)) > 1e-5
    assert wrong.mean() < 0.05  # a pixel that lies half way may round either way


def test_a_jpeg_with_odd_but_unused_header_fields_is_read(plexa, expert, photo):
    photo.save("photo.jpg")
    whole = Path("photo.jpg").read_bytes()
    expected = scan(plexa, expert, "photo.jpg")
    start = whole.index(b"\xff\xda") + 2
    end = start + int.from_bytes(whole[start : start + 2], "big")
    # Some cameras write zeros for the scan's spectral range, which only progressive files use.
    Path("photo.jpg").write_bytes(whole[: end - 3] + bytes(3) + whole[end:])
    np.testing.assert_array_equal(scan(plexa, expert, "photo.jpg"), expected)


def test_a_jpeg_of_inks_is_read_as_it_prints(plexa, expert, photo):
    inks = np.array(photo.convert("CMYK"))
    inks[..., 3] = np.linspace(0, 200, photo.width)
    Image.frombytes("CMYK", photo.size, inks.tobytes()).save("photo.jpg")
    light = 1 - np.array(Image.open("photo.jpg")) / 255
    grey = np.rint(255 * light[..., :3] * light[..., 3:] @ [0.299, 0.587, 0.114])
    assert np.mean(np.abs(scan(plexa, expert, "photo.jpg") - plain_map(expert, grey)) < 1e-5) > 0.95


def test_a_region_a_label_and_a_heat_map(plexa, expert, photo):
    photo.convert("L").save("=photo.png")
    want = 1 - plain_map(expert, photo.convert("L"))[30:62, 20:60]
    options = "--region 20,30,50,40 --label 0 -o heat.png"
    assert np.abs(scan(plexa, expert, "=photo.png", options) - want).max() < 1e-5
    assert np.abs(np.array(Image.open("heat.png")) - 255 * want).max() < 0.51
    line = plexa(f"scan {expert} =photo.png --region 20,30,50,40 --threshold 0 --peaks 1").stdout
    y, x = np.unravel_index(want.argmin(), want.shape)
    assert line.splitlines()[1].startswith(f"'=photo.png,{x + 25},{y + 34},")


def test_a_regression_on_scaled_pixels_scans_as_it_predicts(plexa, photo):
    grey = np.array(photo.convert("L"))
    patches = sliding_window_view(grey, (4, 4)).reshape(-1, 16)
    np.save("x.npy", patches), np.save("y.npy", patches.std(1)), np.save("grey.npy", grey)
    plexa("train x.npy --labels y.npy --hidden 6,3 --epochs 2 -o m.plx")
    want = np.loadtxt(io.StringIO(plexa("predict m.plx x.npy").stdout), skiprows=1)
    np.testing.assert_allclose(scan(plexa, "m.plx", "grey.npy").ravel(), want, atol=1e-3)


@pytest.mark.parametrize("source", ["points", "folder of scenes", "mask", "patches"])
def test_an_expert_finds_the_rings_of_another_scene(plexa, source):
    scene = np.array(Image.open(EXAMPLES / "rings.png"))
    points = peaks((EXAMPLES / "rings.csv").read_text())
    mask, erased = np.zeros_like(scene), scene.copy()
    for folder in ("scenes", "patches/ring", "patches/Background"):
        os.makedirs(folder)
    for i, (x, y) in enumerate(points):
        mask[y - 1 : y + 2, x - 1 : x + 2] = 1
        erased[y - 7 : y + 8, x - 7 : x + 8] = scene[y - 8, x]
        Image.fromarray(scene[y - 7 : y + 8, x - 7 : x + 8]).save(f"patches/ring/{i}.png")
    Image.fromarray(mask).save("mask.png"), Image.fromarray(erased).save("patches/Background/a.png")
    shutil.copy(EXAMPLES / "rings.png", "scenes")
    Path("p.csv").write_text("Y;X;File\n" + "".join(f"{y};{x};rings.png\n" for x, y in points))
    data = {
        "points": f"{RINGS} --patch 15",
        "folder of scenes": "scenes --points p.csv --patch 15",
        "mask": "scenes --mask mask.png --patch 15",
        "patches": "patches",
    }
    plexa(f"train {data[source]} --pca 30 --samples 10000 --epochs 20 --validation 0 -o m.plx")
    truth = peaks((EXAMPLES / "rings-held-out.csv").read_text())
    line = f"scan m.plx {EXAMPLES}/rings-held-out.png --peaks {len(truth)} --threshold 0"
    distances = np.abs(peaks(plexa(line).stdout)[:, None] - truth).max(2).min(0)
    assert (distances <= 1).mean() > 0.8


def test_a_bad_image_is_named_and_the_others_are_scanned(plexa, expert, photo):
    photo.save("good.png"), photo.save("good.jpg"), photo.resize((10, 30)).save("small.png")
    np.save("nan.npy", np.full((20, 20), np.nan)), np.save("line.npy", np.zeros(30))
    good = Path("good.png").read_bytes()
    files = {
        "cut.png": (good[:2000], "is damaged: the PNG is cut short"),
        "flipped.png": (good[:900] + bytes([good[900] ^ 1]) + good[901:], "is damaged"),
        "cut.jpg": (Path("good.jpg").read_bytes()[:1500], "is damaged: Premature end"),
        "huge.png": (png(2**30, 2**30, []), "claims 1073741824 x 1073741824 pixels"),
        "liar.png": (png(30000, 30000, []), "is damaged: it claims 30000 x 30000"),
        "huge.pgm": (b"P5 99999999999999999999999 5 255 ", "claims"),
        "cut.pgm": (
            b"P5 20 20 255 " + bytes(390),
            "is damaged: line 20 of its pixels is cut short",
        ),
        "none.pgm": (b"P5 0 20 255 ", "is damaged: it is 0 x 20"),
        "text.png": (b"hello", "is no image"),
        "empty.png": (b"", "is empty"),
    }
    for name, (content, _) in files.items():
        Path(name).write_bytes(content)
    done = plexa(
        f"scan {expert} --threshold 0 small.png nan.npy line.npy", *files, "good.png", status=1
    )
    for name, (_, words) in files.items():
        assert f"{name} {words}" in done.stderr
    for words in [
        "10 x 30 is smaller than the patch of 11 x 9",
        "not finite",
        "expected the shape",
    ]:
        assert words in done.stderr
    assert "good.png," in done.stdout


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("scan MODEL a.png --region 130,0,20,20", 1, "runs off the image of 140 x 100"),
        ("scan MODEL a.png -o {}.png", 2, "would replace the input"),
        ("scan MODEL a.png b.png -o map.npy", 2, "two maps would be saved as map.npy"),
        ("scan MODEL a.png --patch 10", 2, "99 inputs, not 10 x 10"),
        ("scan MODEL a.png --label ring", 2, "the classes are 0 and 1"),
        ("train a.png", 2, "--points or --mask"),
        (f"train a.png --points {EXAMPLES}/rings.csv", 1, "lies off the image of 140 x 100"),
        (f"train a.png --mask {EXAMPLES}/rings.png", 1, "the mask is 392 x 296"),
    ],
)
def test_a_call_that_cannot_work_names_the_cause(plexa, expert, photo, line, status, words):
    photo.save("a.png"), photo.save("b.png")
    assert words in plexa(line.replace("MODEL", str(expert)), status=status).stderr


@pytest.mark.skipif(bool(os.environ.get("PLEXA_SANITIZE")), reason="sanitizers take memory")
def test_50_megapixels_take_the_image_and_the_map(plexa):
    Path("large.png").write_bytes(png(10_000, 5000, [np.arange(10_000).astype(np.uint8)] * 5000))
    watcher = "import os, sys; print(os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    command = [sys.executable, "-c", watcher, PLEXA, "scan", STORED, "large.png", "--threads=2"]
    *found, kibibytes = subprocess.check_output([*command, "--threshold=0"]).splitlines()
    assert len(found) > 1 and int(kibibytes) * 1024 < 50e6 * (1 + 4) + 25e6
