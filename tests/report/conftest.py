import os
import shutil

import numpy as np
import pandas as pd
import pytest

QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on PATH or in $CHROMIUM")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)


@pytest.fixture(scope="session")
def awkward():
    """A table whose labels, names, categories and texts all look like markup."""
    labels = np.array(["<script>document.title='ran'</script>", r"$x$ \frac{ $", "_免费", "สวัสดี"])
    random = np.random.default_rng(0)
    codes = random.integers(0, 4, 240)
    noisy = [
        np.where(random.random(240) < 0.6, codes, random.integers(0, 4, 240)) for _ in range(2)
    ]
    words = np.array(["<b>bold</b> move", "a\x1b[31m [red]b", "免费领取奖品", "อร่อยมาก"])
    columns = {
        "</svg><iframe>": random.normal(size=240) + codes,
        "$a_b^c^d$": random.normal(size=240) - codes % 2,
        '"城市" & {{ 7 * 7 }}': labels[noisy[0]],
        "note": words[noisy[1]],
    }
    return pd.DataFrame(columns), labels[codes]
