import csv
import io
import json

import numpy as np
import pytest
from cli.running import predictions, run
from images.drawings import as_text, patches, scene, shapes
from PIL import Image

from naivete import ImageNB, load

IMAGES, LABELS = shapes(30)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").write_text(as_text(IMAGES))
    (tmp_path / "labels").write_text("".join(f"{label}\n" for label in LABELS))
    for number, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        (tmp_path / "folder" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image * 127).save(f"folder/{label}/{number:02}.png")
    np.save("images.npy", IMAGES)
    np.savez("sets.npz", X_a=IMAGES, y_a=LABELS, X_b=IMAGES, y_b=LABELS[::-1])


def chances(rows):
    return np.array([[float(row[name]) for name in row if name.startswith("p_")] for row in rows])


@pytest.mark.parametrize(
    "source",
    [
        ["images", "--labels", "labels"],
        ["images.npy", "--labels", "labels"],
        ["sets.npz:X_a"],
        ["folder"],
    ],
)
@pytest.mark.parametrize("plain", [True, False])
def test_every_source_trains_the_same_model(source, plain):
    run("train", *source, *["--plain"] * plain, "-o", "model.nb")
    assert load("model.nb").classes_.tolist() == [0, 1, 2]
    expected = ImageNB(plain=plain).fit(IMAGES, LABELS).predict_proba(IMAGES)
    np.testing.assert_allclose(chances(predictions("model.nb", "images")), expected, atol=1e-6)


def test_pictures_are_named_and_resized_and_explained():
    run("train", "folder", "-o", "model.nb")
    Image.fromarray(np.kron(IMAGES[1] * 127, np.ones((3, 3), np.uint8))).save("=big.png")
    result = run("predict", "model.nb", "=big.png", "folder/2", "--explain", 1)
    first, second, *_ = csv.DictReader(io.StringIO(result.stdout))
    assert (first["file"], second["file"], second["prediction"]) == (
        "'=big.png",
        "folder/2/02.png",
        "2",
    )
    assert second["reason_1"].endswith("toward 2")
    assert "Resized 1 of the pictures to 24 x 32" in result.stderr


def test_a_flattened_file_gives_the_plain_models_answers(tmp_path):
    run("flatten", "images", "--labels", "labels", "-o", "flat.csv")
    table = np.loadtxt("flat.csv", int, delimiter=",", skiprows=1)
    np.testing.assert_array_equal(table, np.column_stack([IMAGES.reshape(30, -1) > 0, LABELS]))
    run("train", "flat.csv", "--target", "label", "--plain", "-o", "table.nb")
    expected = ImageNB(plain=True).fit(IMAGES, LABELS).predict_log_proba(IMAGES)
    np.testing.assert_allclose(
        np.log(chances(predictions("table.nb", "flat.csv"))), expected, atol=1e-5
    )


def test_update_and_merge():
    run("train", "images", "--labels", "labels", "--plain", "-o", "model.nb")
    run("merge", "model.nb", "model.nb", "-o", "twice.nb")
    run("update", "model.nb", "folder")
    assert load("model.nb").class_count_.tolist() == [20, 20, 20]
    assert predictions("model.nb", "images") == predictions("twice.nb", "images")


def test_the_worked_example_of_faces(data):
    train, test = data / "faces/facedatatrain", data / "faces/facedatatest"
    files = [train, "--labels", f"{train}labels", "--test", test, "--test-labels", f"{test}labels"]
    result = run("evaluate", *files, "--plain", "--alpha", "1e-9", "--json")
    assert json.loads(result.stdout)["confusion"] == [[70, 7], [10, 63]]


def test_scan_prints_and_draws_boxes(tmp_path):
    model = ImageNB().fit(*patches())
    model.save("rings.nb")
    Image.fromarray(scene([(50, 40, 48)])).save("scene.png")
    Image.new("L", (5, 5)).save("tiny.png")
    result = run("scan", "rings.nb", "scene.png", "tiny.png", "--draw", "drawn")
    header, *rows = csv.reader(io.StringIO(result.stdout))
    boxes = model.scan("scene.png")
    assert header == ["image", "x_min", "y_min", "x_max", "y_max", "score"]
    assert [row[:5] for row in rows] == [["scene.png", *map(str, box[:4])] for box in boxes]
    assert "Looking for class ring" in result.stderr
    assert Image.open("drawn/scene.png").getpixel((boxes[0].x_min, 70)) == (255, 255, 0)
    assert "another folder" in run("scan", "rings.nb", "scene.png", "--draw", ".", ok=False).stderr
    (tmp_path / "drawn" / "phone.heic").touch()
    assert (
        "Passed over 1 other file, such as drawn/phone.heic"
        in run("scan", "rings.nb", "drawn").stderr
    )


def test_training_against_backgrounds(tmp_path):
    rings = patches()[0][:60]
    np.savez("rings.npz", rings=rings)
    for folder, pictures in {"sorted/ring": rings, "walls": [scene([], (200, 300))]}.items():
        (tmp_path / folder).mkdir(parents=True)
        for number, picture in enumerate(pictures):
            Image.fromarray(picture).save(f"{folder}/{number}.png")
    Image.fromarray(scene([(50, 40, 48)])).save("scene.png")
    for data, label in {"rings.npz": 1, "sorted/ring": 1, "sorted": "ring"}.items():
        trained = run("train", data, "--background", "walls", "-o", "rings.nb")
        assert f"Finds class {label} " in trained.stderr
        _, row = csv.reader(io.StringIO(run("scan", "rings.nb", "scene.png").stdout))
        np.testing.assert_allclose(np.array(row[1:5], int), (50, 40, 98, 88), atol=4)
    assert "Chance of ink: ring" in run("show", "rings.nb").stdout
    assert ",ring," in run("predict", "rings.nb", "sorted/ring/0.png").stdout
    run("evaluate", "sorted", "--model", "rings.nb", "--report", "rings.html")
    # Patches of background in a folder of their own must not be taken for things.
    Image.fromarray(rings[0]).save("sorted/loose.png")
    mixed = run("train", "sorted", "--background", "walls", "-o", "rings.nb", ok=False)
    assert "Not every image" in mixed.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train images --labels short -o m.nb", "720 lines"),
        ("train images.npy --labels short -o m.nb", "30 images but 29 labels"),
        ("train images.npy -o m.nb", "--labels"),
        ("train sets.npz -o m.nb", "sets.npz:X_a"),
        ("train folder --ignore r0c0 -o m.nb", "no columns"),
        ("train folder --method pvalue -o m.nb", "for tables"),
        ("train images --labels labels -o labels", "also an input"),
        ("train images.npy --background absent -o m.nb", "absent"),
        ("train images.npy --background labels -o m.nb", "not a PNG"),
        ("train labels --background folder -o m.nb", "--background is for images"),
        ("train images.npy --background folder --plain -o m.nb", "not the plain one"),
        ("train images.npy --background folder --report r.html -o m.nb", "does not go with"),
        ("flatten images", "--height"),
        ("flatten images folder --height 24", "apart from"),
    ],
)
def test_mistakes_name_the_cause(tmp_path, arguments, message):
    (tmp_path / "short").write_text("0\n" * 29)
    assert message in run(*arguments.split(), ok=False).stderr
