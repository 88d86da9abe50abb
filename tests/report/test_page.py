"""The page, as headless Chromium shows it."""

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from sklearn.datasets import load_digits, load_iris

import naivete
from naivete import ImageNB, InputError, NaiveBayes, PValueClassifier, evaluate, write_report
from naivete.report.html import model_html
from naivete.report.learned import term_cards
from naivete.report.mistakes import tint


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's report, and check what must hold for every page."""

    def show(result, **options):
        path = tmp_path / "report.html"
        write_report(result, path, **options)
        assert path.stat().st_size < 3_000_000
        page, requests, complaints = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert not complaints
        assert page.locator("script, iframe").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for width in (360, 800, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert f"{result.accuracy:.1%}" in page.locator("main > :first-child").inner_text()
        return page

    return show


def headings(page):
    return page.locator("h3").all_inner_texts()


def test_a_table_gets_every_section(show):
    iris = load_iris(as_frame=True)
    page = show(evaluate(PValueClassifier(), iris.data, iris.target, repeats=10), row=77)
    assert {
        *("Confusion matrix", "Each class", "ROC curve", "Reliability", "Accuracy across splits"),
        *("Importance", "Each column alone", "petal length (cm) gaussian", "Decision regions"),
    } <= set(headings(page))
    model = PValueClassifier().fit(iris.data, iris.target)
    assert (
        f"2: p = {model.p_values(iris.data)[77, 2, 2]:.2g}"
        in page.locator("svg text").all_text_contents()
    )
    assert "(p = " in page.locator(".mistake").first.inner_text()


@pytest.mark.parametrize("plain", [True, False])
def test_users_text_stays_text(show, awkward, plain):
    X, y = awkward
    model = NaiveBayes(plain=plain, columns={"note": "text"})
    page = show(
        evaluate(model, X, y, test_size=0.5, per_feature=True), title="</title><i>", row=X.iloc[0]
    )
    assert page.title() == page.locator("h1").inner_text() == "</title><i>"
    assert set(y) <= set(page.locator("#classes td").all_inner_texts())
    drawn = set(page.locator("svg text").all_text_contents())
    assert {r"$x$ \frac{ $", "_免费", "สวัสดี", *X.columns[:2]} <= drawn
    assert set(X.columns) <= set(page.locator(".term h3 bdi").all_text_contents())
    assert page.locator("blockquote mark").count() > 0
    assert page.locator("blockquote b").count() == 0
    assert "\x1b" not in page.content()


def test_images_get_maps_and_pictures(show):
    digits = load_digits()
    pair = np.isin(digits.target, [1, 8])
    result = evaluate(
        ImageNB(plain=True), digits.images[pair], digits.target[pair], alphas=[0.1, 9]
    )
    page = show(result)
    assert {"Likelihood maps", "Log-odds maps", "Smoothing", "Precision and recall"} <= set(
        headings(page)
    )
    assert page.locator(".maps img").count() == 3
    assert page.locator(".mistake img").count() == 2 * len(result.mistakes) > 0
    assert (
        page.locator(".mistake h3")
        .first.inner_text()
        .startswith(f"Image {result.mistakes[0].row} false")
    )


def test_many_classes_and_columns_give_a_bounded_page(show):
    random = np.random.default_rng(0)
    codes = np.arange(462) % 77
    X = random.normal(size=(462, 5000)) + 0.2 * random.normal(size=(77, 5000))[codes]
    names = np.array([f"a_rather_long_name_for_the_class_number_{code}" for code in range(77)])
    page = show(evaluate(NaiveBayes(plain=True), X, names[codes], test_size=0.2))
    assert "Commonest confusions" in headings(page)
    assert page.evaluate("document.documentElement.scrollHeight") < 10_000


def test_a_model_no_better_than_the_baseline_says_so(show):
    model = NaiveBayes().fit({"same": ["x"] * 9}, list("aaaaaabbb"))
    page = show(evaluate(model, {"same": ["x"] * 4}, list("aaab"), refit=False))
    assert "not clearly more accurate" in page.locator("#verdict").inner_text()
    assert model.notes_[0] in page.locator(".notes").inner_text()


def test_a_failed_report_leaves_the_old_file(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(InputError, match="no labelled row 150"):
        write_report(evaluate(naivete.GaussianNB(), *load_iris(return_X_y=True)), path, row=150)
    assert path.read_text() == "old"


def test_tints_fall_on_whole_words_and_on_unspaced_text():
    runs = tint(
        "Free, carefree prize! 免费奖品", {"free": 2, "carefree prize": -2, "免费": 1, "(": 9}
    )
    assert [run for run in runs if run.tint] == [
        ("Free", 1),
        ("carefree", -0.5),
        ("prize", -0.5),
        ("免费", 0.5),
    ]
    assert "".join(run.text for run in runs) == "Free, carefree prize! 免费奖品"


def test_the_notebook_display_ranks_the_terms_as_text(browser, awkward):
    model = NaiveBayes(plain=True).fit(*awkward).model_
    page = browser.new_page(offline=True)
    page.set_content(model_html(model))
    assert page.locator("td:first-child").all_inner_texts() == [t.term for t in model.tables()]
    assert page.locator("script, iframe").count() == 0


def test_tints_find_words_that_the_tokenizer_respelled():
    wide, quote = "\uff46\uff52\uff45\uff45", "\u2019"
    strengths = {"strasse": 1, "free": -1, "'": 1, "한국": 1}
    runs = tint(f"Straße {wide} don{quote}t 한국어", strengths)
    assert [run.text for run in runs if run.tint] == ["Straße", wide, quote, "한국"]


def test_evidence_is_for_the_positive_class_and_a_row_is_marked_in_its_range(show):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": random.integers(18, 90, 400), "joined": pd.date_range("2020", periods=400)}
    )
    y = np.where(random.normal(X.age, 10) < 40, "left", "stayed")
    result = evaluate(NaiveBayes(max_order=1), X, y, test_size=0.5, positive="left")
    card = show(result, row={"age": "19", "joined": "2020-03-01"}).locator(".term").first
    assert "evidence for left" in card.inner_text()
    name, *_, evidence, _ = card.locator(".marked td").all_inner_texts()
    assert name.startswith("up to") and evidence.startswith("+")


def test_long_names_keep_their_ends(show):
    names = [f"{'Office of ' * 12}{place}" for place in ("Leeds", "York")]
    page = show(evaluate(NaiveBayes(plain=True), np.arange(20.0)[:, None], np.repeat(names, 10)))
    assert "of Leeds" in page.locator("#classes table").inner_text()


def test_a_chosen_row_needs_a_column_of_the_model(tmp_path):
    result = evaluate(NaiveBayes(plain=True), {"age": range(20)}, [0, 1] * 10)
    with pytest.raises(InputError, match="age"):
        write_report(result, tmp_path / "report.html", row={"Alter": 3})


def test_texts_of_a_folder_are_named_by_their_files(tmp_path):
    for number, label in enumerate(["ham", "spam"] * 6):
        (folder := tmp_path / "texts" / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text("win now" if number % 2 or not number else "at noon")
    report = tmp_path / "report.html"
    done = run("evaluate", tmp_path / "texts", "--plain", "--mistakes", 1, "--report", report)
    assert "0.txt): predicted spam" in done.stdout
    assert "0.txt)" in report.read_text() and tmp_path.name not in report.read_text()


def test_a_chosen_text_is_shown(show):
    texts, y = ["win a prize now", "see you at lunch"] * 10, ["spam", "ham"] * 10
    page = show(evaluate(NaiveBayes(plain=True), texts, y), row=0)
    assert page.locator("#row blockquote").inner_text() == texts[0]


@pytest.mark.parametrize("cell", [pd.NA, np.inf])
def test_a_cell_that_has_no_place_on_a_curve_is_not_marked(cell):
    X, y = load_iris(return_X_y=True)
    model = NaiveBayes(plain=True).fit(X[:, :1], y).model_
    (marked,), (unmarked,) = (term_cards(model, model.tables(), row, 8) for row in ({0: cell}, {}))
    assert marked.figures == unmarked.figures


@pytest.fixture(scope="module")
def wide():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3000, 100))).add_prefix("x")
    odds = X.to_numpy() @ np.linspace(1, 0, 100) ** 8 + 2 * X["x0"] * X["x1"] - 1
    return X, np.where(random.logistic(size=3000) < odds, "yes", "no")


def test_a_hundred_columns_and_their_pairs_can_all_be_opened(show, wide):
    X, y = wide
    result = evaluate(NaiveBayes(max_order=2, costs={"yes": 2}), X, y, test_size=0.3)
    page = show(result, row=5)
    names = set(page.locator("details.term h3 bdi").all_text_contents())
    assert names == set(result.model.view("term").terms) > set(X)
    assert page.locator("details.term:has(svg):has(table.values)").count() == 100
    cells = page.locator("table.cells").first.locator("td small").all_text_contents()
    assert sum(int(cell.split()[-1].replace(",", "")) for cell in cells) == len(y)

    steps = [float(cell) for cell in page.locator("#row td:nth-child(2)").all_inner_texts()]
    logs = result.model.log_probabilities(X[5:6])[0]
    assert sum(steps[:-1]) == pytest.approx(steps[-1], abs=0.06)
    assert abs(steps[-1]) == pytest.approx(abs(logs[1] - logs[0]), abs=0.006)

    (_, alarms), (misses, _) = result.confusion.tolist()
    lead = page.locator("#mistakes .lead").inner_text()
    assert f"4 of {misses} false negatives and 4 of {alarms} false positives" in lead
    assert f"{alarms + 2 * misses}, against" in page.locator("#verdict").inner_text()


def test_the_page_names_files_without_their_folders(tmp_path):
    data, report = tmp_path / "private" / "rows.csv", tmp_path / "report.html"
    data.parent.mkdir()
    data.write_text("a title\nx,y\n" + "1,a\n2,b\n3,\n" * 10)
    assert str(data) in run("evaluate", data, "-t", "y", "--report", report).stderr
    assert "rows.csv" in report.read_text() and "private" not in report.read_text()
