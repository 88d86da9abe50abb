import re
from pathlib import Path

from cli.running import run


def test_demo_shows_the_default_model_with_a_curve_and_reasons(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("demo")
    default, textbook = map(float, re.findall(r"([\d.]+)% accurate", result.stdout))
    assert 90 < textbook < default < 100
    curve = [float(evidence) for evidence in re.findall(r"([+-][\d.]+) [ #]*\|", result.stdout)]
    assert curve[0] < 0 < curve[-1]
    assert "toward malignant" in result.stdout
    assert "naivete-demo.html" in result.stderr
    assert "Every column" in Path("naivete-demo.html").read_text("utf-8")
