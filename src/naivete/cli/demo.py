"""naivete demo"""

import click
from sklearn.datasets import load_iris

import naivete
from naivete.cli.output import check_output
from naivete.cli.results import print_result
from naivete.cli.terminal import note, say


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

    The data is Fisher and Anderson's 150 irises, as scikit-learn ships them.
    """
    check_output(report, [], ".html")
    iris = load_iris(as_frame=True)
    flowers, species = iris.data, iris.target_names[iris.target]
    say("Which species of iris is it? Textbook naive Bayes, on four measurements of 150 flowers.")
    say()
    model = naivete.NaiveBayes(plain=True)
    result = naivete.evaluate(model, flowers, species, repeats=20, per_feature=True)
    print_result(result, as_json=False, n_mistakes=2)
    naivete.write_report(result, report, title="Species of iris")
    note("", f"Wrote the report to {report}. Open it in a browser.")
    note("Next, your own data: naivete evaluate DATA.csv --target COLUMN --report report.html")
