"""Commands as real processes: signals, closed streams, odd outputs and concurrent updates."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cli.running import run
from runtime.processes import output, start, wait_until

import naivete
from naivete.io.atomic import locked

ENDING = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
ROWS = "kg,colour,label\n1,r,a\n3,r,a\n5,g,b\n7,g,b\n"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(ROWS)
    run("train", "a.csv", "-t", "label", "--plain", "-o", "m.nb")
    return Path("m.nb")


def command(words, **settings):
    return start("-m", "naivete", *words.split(), **settings)


def shell(words):
    line = f"{sys.executable} -m naivete {words}"
    environment = os.environ | {"NAIVETE_COMPILE": ""}
    return subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def end(process, number):
    process.send_signal(number)
    assert (process.wait(timeout=60), process.stderr.read()) == (128 + number, "")
    process.communicate()


@pytest.mark.parametrize("number", ENDING)
def test_a_signal_leaves_no_lock_and_no_copy_of_a_pipe(tmp_path, number):
    before = files()
    process = command("update m.nb -", stdin=subprocess.PIPE, TMPDIR=tmp_path)
    wait_until(lambda: any(Path().glob("naivete-*/*")), process)
    end(process, number)
    assert files() == before


def test_a_signal_during_a_compile_keeps_the_old_model(tmp_path_factory):
    before, cache = files(), tmp_path_factory.mktemp("cache")
    process = command(
        "train a.csv -t label -o m.nb", NUMBA_CACHE_DIR=cache, NAIVETE_COMPILE="always"
    )
    wait_until(lambda: any(cache.rglob("*.nbc")), process)
    end(process, signal.SIGINT)
    assert files() == before


def test_a_signal_ends_a_call_that_never_returns_to_python():
    program = """
import hashlib
from naivete.cli.process import exit_on_signals
from naivete.io.atomic import replacing
with exit_on_signals(), replacing("m.nb"):
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
"""
    before, process = files(), start("-c", program)
    process.stdout.readline()
    end(process, signal.SIGTERM)
    assert files() == before


def test_nohup_is_respected(tmp_path):
    line = ["nohup", sys.executable, "-m", "naivete", "update", "m.nb", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(line, env=os.environ | {"TMPDIR": str(tmp_path)}, text=True, **pipes)
    wait_until(lambda: any(Path().glob("naivete-*/*")), process)
    process.send_signal(signal.SIGHUP)
    assert "8 rows" in process.communicate(ROWS)[1]


@pytest.mark.parametrize("words", ["predict m.nb a.csv", "show m.nb", "--help"])
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_result_that_cannot_be_written_is_an_error(words, redirection):
    result = shell(f"{words} {redirection}")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert len(result.stderr.splitlines()) == 1


def test_training_needs_no_standard_streams():
    assert shell("train a.csv -t label --plain -o new.nb <&- >&- 2>&-").returncode == 0
    assert naivete.read_model("new.nb").labels == naivete.read_model("m.nb").labels


@pytest.mark.parametrize(
    ("words", "redirection"),
    [
        ("predict m.nb a.csv", "-o /dev/stdout >> log"),
        ("predict m.nb a.csv", "-o link >> log"),
        ("export m.nb", "-o /dev/fd/3 3>> log"),
    ],
)
def test_an_open_descriptor_is_appended_to(words, redirection):
    Path("log").write_text("earlier\n")
    Path("link").symlink_to("/dev/stdout")
    assert shell(f"{words} {redirection}").returncode == 0
    assert Path("log").read_text() == "earlier\n" + run(*words.split()).stdout


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_model_keeps_its_owner_and_mode(model, mode):
    if os.geteuid() == 0:
        os.chown(model, 1234, 5678)
    model.chmod(mode)
    old = model.stat()
    run("update", model, "a.csv")
    new = model.stat()
    assert new.st_ino != old.st_ino
    assert (new.st_uid, new.st_gid, new.st_mode) == (old.st_uid, old.st_gid, old.st_mode)


def test_concurrent_updates_take_turns(model):
    Path("link.nb").symlink_to(model)
    before = set(files())
    with locked(model):
        processes = [command(f"update {name} a.csv") for name in ("m.nb", "link.nb") * 2]
        with pytest.raises(subprocess.TimeoutExpired):
            processes[0].wait(timeout=2)
    for process in processes:
        output(process)
    assert naivete.read_model(model).class_weights.tolist() == [10, 10]
    assert set(files()) == before


def test_compile_needs_a_cache_that_can_be_written_to():
    process = command("compile", NUMBA_CACHE_DIR=Path("a.csv").resolve())
    assert "Cannot save kernels in" in process.communicate()[1]
    assert process.returncode == 1


def test_compile_leaves_nothing_for_usual_jobs_to_compile():
    program = """
import naivete
from sklearn.datasets import load_digits, load_wine
from naivete.cli import cli
from naivete.kernels import compiler
cli(["compile"], standalone_mode=False)
compiler.outcomes.clear()  # Any further type would now be loaded or saved.
wine, digits = load_wine(as_frame=True).frame, load_digits()
wine["note"] = [f"a wine with {x} of ash and a hue of {y}" for x, y in zip(wine.ash, wine.hue)]
wine.to_csv("wine.csv", index=False)
for plain in ("", "--plain"):
    for words in (f"train wine.csv -t target -o w.nb {plain}", "predict w.nb wine.csv --explain 1"):
        cli(words.split(), standalone_mode=False)
for name in ("GaussianNB", "ComplementNB", "BernoulliNB", "CategoricalNB", "NaiveBayes"):
    getattr(naivete, name)().fit(digits.data, digits.target).predict_proba(digits.data)
naivete.ImageNB().fit(digits.images, digits.target).predict(digits.images)
print(compiler.outcomes.total())
"""
    assert output(start("-c", program)).splitlines()[-1] == "0"
