from pathlib import Path

from cli.running import run


def test_demo_prints_results_and_writes_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("demo")
    accuracy = result.stdout.split("Accuracy")[1].split("%")[0]
    assert 90 < float(accuracy) < 100
    assert "naivete-demo.html" in result.stderr
    assert "Decision regions" in Path("naivete-demo.html").read_text("utf-8")
