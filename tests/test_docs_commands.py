"""Every line in the manual's `sh` blocks runs, on small made-up files of the names that it uses."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from mail.letters import letter, letters, write_box, write_files
from PIL import Image
from sklearn.datasets import load_iris
from test_docs import PAGES, snippets

SIDE = 19
WORDS = {"ham": "lunch meeting tomorrow notes see you", "spam": "win free prize cash call now"}


def commands(page):
    lines = "".join(snippets(page, "sh")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def write_tables(rng):
    churn = np.arange(120) % 2
    customers = pd.DataFrame(
        {
            "id": [f"c{row}" for row in range(120)],
            "tenure": rng.normal(30 - 15 * churn, 8).round(1),
            "contract": np.where(rng.random(120) < 0.2 + 0.6 * churn, "monthly", "yearly"),
            "churn": np.where(churn, "yes", "no"),
        }
    )
    labels = ["ham", "spam"] * 60
    texts = [" ".join(rng.choice(WORDS[label].split(), 9)) for label in labels]
    messages = pd.DataFrame({"text": texts, "label": labels})
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "species"})
    for name, frame in {"customers": customers, "messages": messages, "iris": iris}.items():
        frame.to_csv(f"{name}.csv", index=False)
    # The pages share this name, so it has the columns of all their models.
    new = pd.concat([frame.iloc[:5, :-1] for frame in (customers, messages, iris)], axis=1)
    new.to_csv("new.csv", index=False)
    mail = messages.rename(columns={"label": "class"})
    mail[:6].to_csv("today.csv", index=False)
    mail[:2].to_csv("mistakes.csv", index=False)
    for number, (text, label) in enumerate(zip(texts, labels, strict=True)):
        Path("mail", label).mkdir(parents=True, exist_ok=True)
        Path("mail", label, f"{number}.txt").write_text(text)


def write_mail():
    write_box("maildir", "sorted/ham", letters("ham", 30))
    write_files("sorted/spam", letters("spam", 30))
    write_box("mbox", "inbox.mbox", letters("ham", 3, seed=1))
    Path("message.eml").write_bytes(bytes(letter()))


def write_images(rng):
    labels = np.arange(40) % 2
    images = rng.random((40, SIDE, SIDE)) < 0.2
    images[labels == 1, 4:7] = True
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        folder = Path("pictures", ["other", "face"][label])
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    for name in ("new", "faces", "holiday"):
        shutil.copytree("pictures/face", name)
    shutil.copytree("pictures/other", "scenery")
    Image.fromarray(images[1]).save("photo.jpg")
    Image.fromarray(np.tile(images[1], (3, 3))).save("party.jpg")


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("stock"), np.random.default_rng(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_tables(rng)
        write_images(rng)
        write_mail()
        run("train", "customers.csv", "--target", "churn", "-o", "churn.nb")
        for day in ("monday", "tuesday"):
            run("train", "mail", "--plain", "-o", f"{day}.nb")
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page, stock, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stock, tmp_path / "work"))
    for program, *arguments in commands(page):
        assert program == "naivete", "Show other programs in an indented block, which is not run."
        if arguments[-2:-1] == ["<"]:
            run(*arguments[:-2], stdin=Path(arguments[-1]).read_bytes())
        else:
            run(*arguments)
