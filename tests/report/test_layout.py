"""Nothing overlaps or is clipped without a cue, on a desk or a phone, in either browser."""

import html
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from naivete import NaiveBayes, evaluate, write_report

FIND_FAULTS = Path(__file__).with_name("layout.js").read_text()
WIDTHS = (1280, 390)
# Firefox prints what a page dumps, and looks up no name of its own accord.
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}


LONG = "mixed_cochlear_age_and_noise_{}_with_otitis_media"
CLASSES = {"two": (2, LONG), "many": (24, LONG), "wide letters": (2, "mixed 退会しました{}")}


@pytest.fixture(scope="module", params=CLASSES)
def report(request, tmp_path_factory):
    n_classes, name = CLASSES[request.param]
    random, n_rows = np.random.default_rng(0), 960
    codes = np.arange(n_rows) % n_classes
    kinds = np.where(random.random(n_rows) < 0.7, codes, random.integers(0, 24, n_rows))
    columns = {
        "yearly income before tax, in the local currency": random.lognormal(13 + codes / 8, 2),
        "signed up": pd.Timestamp("2020") + pd.to_timedelta(random.normal(40 * codes, 200), "D"),
        "dose": random.normal(codes % 3) / 1e4,
        "kind": [f"a category whose name goes on and on, number {kind}" for kind in kinds],
    }
    y = list(map(name.format, codes))
    model = NaiveBayes(interactions=[("dose", "kind")])
    result = evaluate(model, pd.DataFrame(columns), y, test_size=0.5, by="kind")
    write_report(result, path := tmp_path_factory.mktemp("layout") / "report.html", row=0)
    return path


def test_the_page_is_legible_in_chromium(report, browser):
    page = browser.new_page(offline=True)
    page.goto(report.as_uri())
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(f"({FIND_FAULTS})(window)") == []
    names = page.locator("#classes svg text").all_text_contents()
    shortened = [name for name in names if name.startswith("mixed")]
    assert len(set(shortened)) == len(shortened) > 0


# Without a Japanese font, Firefox draws boxes that do not shrink with a plot.
@pytest.mark.parametrize("report", ["two", "many"], indirect=True)
def test_the_page_is_legible_in_firefox(report, tmp_path):
    """Playwright cannot drive Debian's Firefox, so a page of frames checks itself."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("no Firefox on PATH")
    content = html.escape(report.read_text("utf-8"))
    frames = "".join(f'<iframe width="{width}" srcdoc="{content}"></iframe>' for width in WIDTHS)
    check = f"""onload = () => dump("found " + JSON.stringify(Array.from(window, view =>
        [view.innerWidth, view.document.title, ({FIND_FAULTS})(view)])) + "\\n")"""
    page = tmp_path / "frames.html"
    page.write_text(f'<meta charset="utf-8">{frames}<script>{check}</script>', "utf-8")
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()]
    (tmp_path / "user.js").write_text("".join(lines))
    arguments = ["--headless", "--profile", tmp_path, "--screenshot", tmp_path / "frames.png"]
    printed = subprocess.check_output([program, *arguments, page.as_uri()], text=True, timeout=120)
    found = json.loads(printed.split("found ", 1)[1].splitlines()[0])
    assert found == [[width, "Model report", []] for width in WIDTHS]


@pytest.mark.parametrize("report", ["two"], indirect=True)
def test_the_check_finds_faults(browser, report):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(report.as_uri())
    page.add_style_tag(content="text { font-size: 40px !important } .scroll { background: none }")
    faults = " ".join(page.evaluate(f"({FIND_FAULTS})(window)"))
    assert "overlaps" in faults and "spills over" in faults
