"""naivete demo"""

from typing import Any

import click
import numpy as np
from sklearn.datasets import load_breast_cancer

import naivete
from naivete.cli.output import check_output
from naivete.cli.terminal import heading, note, say

POSITIVE = "malignant"
CURVE_POINTS = 9
BAR_WIDTH = 20


@click.command("demo")
@click.option(
    "-o",
    "--report",
    metavar="FILE.html",
    default="naivete-demo.html",
    show_default=True,
    help="Where to write the report.",
)
def command(report: str) -> None:
    """Train and evaluate on built-in data, and write a report.

    The data is Wolberg, Street and Mangasarian's 569 breast tumours, as scikit-learn ships them.
    """
    check_output(report, [], ".html")
    cancer = load_breast_cancer(as_frame=True)
    tumours, diagnoses = cancer.data, cancer.target_names[cancer.target]
    say("Is a tumour benign or malignant? 569 tumours, with 30 measurements of their cells.")

    result, textbook = (
        naivete.evaluate(naivete.NaiveBayes(plain=plain), tumours, diagnoses)
        for plain in (False, True)
    )
    heading("On held-out rows, in five folds")
    for name, own in ("the default model", result), ("textbook naive Bayes", textbook):
        say(f"  {name:22} {own.accuracy:.1%} accurate, log-loss {own.log_loss:.3f}")

    model = naivete.NaiveBayes().fit(tumours, diagnoses)
    _print_curve(model, tumours[tumours.columns[model.feature_importances_.argmax()]])
    row = int(np.abs(model.predict_proba(tumours)[:, 1] - 0.9).argmin())
    _print_reasons(model, tumours, row)

    naivete.write_report(result, report, title="Benign or malignant?", row=row)
    note("", f"Wrote the report to {report}. Open it in a browser, for every curve and mistake.")
    note("Next, your own data: naivete evaluate DATA.csv --target COLUMN --report report.html")


def _print_curve(model: Any, column: Any) -> None:
    heading(f"What {column.name} adds to the log-odds of {POSITIVE}")
    effect = model.effect(column.name, toward=POSITIVE).dropna(subset="high")
    values = column.quantile(np.linspace(0.02, 0.98, CURVE_POINTS)).to_numpy()
    curve = effect.evidence.to_numpy()[effect.high.searchsorted(values)]
    lengths = np.rint(BAR_WIDTH * curve / np.abs(curve).max()).astype(int)
    for value, evidence, length in zip(values, curve, lengths, strict=True):
        left, right = "#" * max(-length, 0), "#" * max(length, 0)
        say(f"  {value:8.4g} {evidence:+6.2f} {left:>{BAR_WIDTH}}|{right}")


def _print_reasons(model: Any, tumours: Any, row: int) -> None:
    one = tumours[row : row + 1]
    heading(f"Why row {row} is {model.predict_proba(one)[0, 1]:.0%} likely to be {POSITIVE}")
    for reason in model.explain(one).reasons(4):
        say(f"  {reason}")
