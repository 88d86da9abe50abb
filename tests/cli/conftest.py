import pytest
from cli.running import run

MIXED = "id,kg,colour,label\nk1,1,r,a\nk2,3,r,a\nk3,5,g,b\nk4,7,g,b\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text)
        return name

    return write


@pytest.fixture
def model(write):
    run("train", write("a.csv", MIXED), "-t", "label", "--ignore", "id", "--plain", "-o", "m.nb")
    return "m.nb"
