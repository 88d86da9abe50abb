"""What the plots draw, read back from their axes."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_digits, load_iris, make_classification

from naivete import GaussianNB, ImageNB, InputError, NaiveBayes, evaluate, plot
from naivete.core.palette import COLOURS

IRIS = load_iris(as_frame=True)
TWO = make_classification(
    3000, 4, n_redundant=0, n_clusters_per_class=1, class_sep=0.6, random_state=1
)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_the_areas_under_the_curves_are_the_reported_ones(ax):
    result = evaluate(GaussianNB(), *TWO)
    assert plot.roc_curve(result, ax) is ax
    x, y = ax.lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(result.auc, abs=1e-3)
    point = plot.precision_recall_curve(result, Figure().add_subplot()).lines[1].get_xydata()
    assert_allclose(point, [[result.per_class[1].recall, result.per_class[1].precision]])


def test_true_probabilities_lie_on_the_diagonal_and_wrong_priors_do_not():
    random = np.random.default_rng(0)
    y = np.arange(20_000) % 2
    X = random.normal(size=(len(y), 1)) + 2 * y[:, None]

    def gap(model):
        ax = plot.reliability_curve(evaluate(model, X, y), Figure().add_subplot())
        return np.abs(np.subtract(*ax.lines[1].get_data())).max()

    assert gap(GaussianNB()) < 0.05
    assert gap(GaussianNB(priors=[0.9, 0.1])) > 0.3


def test_comparisons_show_every_split_column_and_alpha():
    result = evaluate(
        NaiveBayes(plain=True), IRIS.data, IRIS.target, repeats=12, per_feature=True, alphas=[2, 1]
    )
    splits, columns, alphas, cells = Figure().subplots(4)
    assert sum(bar.get_height() for bar in plot.accuracy_histogram(result, splits).patches) == 12
    widths = [bar.get_width() for bar in plot.column_accuracies(result, columns).patches]
    assert widths == list(result.per_feature.values())
    assert [t.get_text() for t in plot.smoothing_curve(result, alphas).get_xticklabels()] == [
        "1",
        "2",
    ]
    written = [int(t.get_text()) for t in plot.confusion_matrix(result, cells).texts]
    assert written == result.confusion.ravel().tolist()


def test_bell_curves_are_the_models_and_the_shaded_area_is_the_tail(ax):
    name = "sepal width (cm)"
    plot.distribution(NaiveBayes(plain=True).fit(IRIS.data, IRIS.target), name, mark=3.8, ax=ax)
    setosa = IRIS.data[name][:50]
    law, (x, y) = stats.norm(setosa.mean(), setosa.std(ddof=0)), ax.lines[0].get_data()
    assert_allclose(y, law.pdf(x))
    outlines = [path.vertices.T for path in ax.collections[0].get_paths()]
    assert sum(abs(np.trapezoid(y, x)) for x, y in outlines) == pytest.approx(
        2 * law.sf(3.8), abs=0.005
    )


@pytest.mark.parametrize("plain", [True, False])
def test_the_evidence_curve_is_what_explain_gives(ax, plain):
    X, y = TWO
    model = NaiveBayes(plain=plain, interactions=0).fit(X, y)
    column = int(np.argmax(np.abs(np.corrcoef(X.T, y)[-1, :-1])))
    x, curve = plot.evidence(model, column, ax=ax).lines[0].get_data()
    x, curve = (x, curve) if plain else ((x[::2] + x[1::2]) / 2, curve[::2])
    why = model.explain(np.tile(x[:, None], 4))
    assert_allclose(
        curve, np.diff(why.evidence[:, why.terms.index(column)])[:, 0].clip(-8, 8), atol=1e-9
    )


def test_frequencies_of_categories(ax):
    model = NaiveBayes(plain=True).fit({"colour": list("rrrggg")}, list("aaaabb"))
    widths = [bar.get_width() for bar in plot.distribution(model, "colour", ax=ax).patches]
    assert widths == [0.25, 0.75, 1, 0]


def test_an_interaction_is_a_map_of_the_favoured_class(ax):
    X = pd.DataFrame({"a": list("xxyy") * 50, "b": list("uvuv") * 50})
    model = NaiveBayes().fit(X, [0, 1, 1, 0] * 50)
    cells = plot.evidence(model, model.model_.tables()[0].term, ax=ax).images[0].get_array()
    blue, orange = map(to_rgb, COLOURS[:2])
    assert_allclose(cells[:2, :2, :3], [[blue, orange], [orange, blue]])


def test_dates_are_spelled_as_dates(ax):
    days = pd.Timestamp("2024-06-01") + pd.to_timedelta(np.arange(60), "D")
    plot.distribution(NaiveBayes(plain=True).fit({"day": days}, np.arange(60) // 30), "day", ax=ax)
    assert all(tick.get_text().startswith("2024-") for tick in ax.get_xticklabels())


def test_decision_regions_are_the_predictions_in_the_columns_own_units(ax):
    X = IRIS.data.iloc[:, 2:] * [1, 1000]
    model = GaussianNB().fit(X, IRIS.target)
    image = plot.decision_regions(model, X, IRIS.target, ax=ax).images[0]
    (left, right, bottom, top), cells = image.get_extent(), image.get_array()
    assert bottom < 100 and top > 2500
    for code, (x, y) in enumerate(model.theta_):
        cell = cells[
            int((y - bottom) / (top - bottom) * len(cells)),
            int((x - left) / (right - left) * len(cells)),
        ]
        assert_allclose(cell[:3], to_rgb(COLOURS[code]))
    with pytest.raises(InputError, match="two columns"):
        plot.decision_regions(
            GaussianNB().fit(IRIS.data, IRIS.target), IRIS.data, IRIS.target, ax=ax
        )


def test_maps_of_pixels():
    digits = load_digits()
    model = ImageNB(plain=True).fit(digits.images, digits.target)
    likelihood, odds = (
        draw(model, 0, ax=Figure().add_subplot()).images[0].get_array()
        for draw in (plot.likelihood_map, plot.log_odds_map)
    )
    assert likelihood[4, 4] < 0.1 < 0.8 < likelihood[4, 2]
    assert odds[4, 4] < 0 < odds[4, 2]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_that_look_like_broken_formulas_can_be_drawn(awkward):
    result = evaluate(NaiveBayes(plain=True), *awkward, per_feature=True)
    figure, written = Figure(), io.BytesIO()
    for draw, ax in zip(
        (plot.confusion_matrix, plot.roc_curve, plot.column_accuracies),
        figure.subplots(3),
        strict=True,
    ):
        draw(result, ax)
    legend = plot.evidence(result.model, "$a_b^c^d$", ax=figure.add_subplot()).get_legend()
    figure.savefig(written, format="png")
    assert "_免费" in [text.get_text() for text in legend.get_texts()]


def test_a_histogram_has_true_shares_and_the_whole_tail():
    random = np.random.default_rng(0)
    cells = np.where(random.random(4000) < 0.8, 0, random.integers(1, 6, 4000))
    cells[:10] = 99_999
    y = np.arange(4000) % 2
    model = NaiveBayes().fit({"gain": cells}, y)
    ax = plot.distribution(model, "gain", ax=Figure().subplots())
    assert ax.lines[0].get_ydata()[0] == pytest.approx((cells[y == 0] == 0).mean())
    assert plot.evidence(model, "gain", ax=Figure().subplots()).get_xlim()[1] >= 99_999
