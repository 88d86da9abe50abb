"""naivete evaluate"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import realpath
from pathlib import Path
from typing import Any

import click

from naivete.arrays import Floats
from naivete.cli import options
from naivete.cli.choices import DecisionChoices, ModelChoices, find_class
from naivete.cli.inputs import hide_pandas, model_data, training_data
from naivete.cli.output import check_output
from naivete.cli.results import (
    file_names,
    print_result,
    save_report,
    streamed_predictions,
    write_predictions,
)
from naivete.core.batch import Batch
from naivete.errors import InputError
from naivete.evaluation.result import Evaluation
from naivete.evaluation.run import DEFAULT_MISTAKES, Extras, run_model, run_study
from naivete.evaluation.slices import Slices
from naivete.evaluation.splits import SplitPlan, check_later, read_times
from naivete.evaluation.study import Learner, Study
from naivete.io.datasets.base import Chunk, ColumnChoices, Data
from naivete.io.modelfile import read_model
from naivete.io.readers.options import ReadOptions


@dataclass(frozen=True)
class Arguments:
    """The command's arguments."""

    patterns: Sequence[str]
    choices: ColumnChoices
    recipe: ModelChoices
    decision: DecisionChoices
    reading: ReadOptions
    plan: SplitPlan
    test: str | None
    test_labels: str | None
    model_path: str | None
    by: str | None
    per_feature: bool
    mistakes: int
    output: str | None
    report: str | None
    row: int | None
    as_json: bool

    def __post_init__(self) -> None:
        if sum(map(bool, [self.plan.is_chosen, self.test, self.model_path])) > 1:
            raise InputError("Choose one of --folds, --repeats or --test-size, --test and --model.")
        if self.test_labels and not self.test:
            raise InputError("--test-labels goes with --test.")
        if self.choices.time and self.model_path:
            raise InputError("--time bears on splits, but --model is scored on all rows.")
        if self.row is not None and not self.report:
            raise InputError("--row explains a row in the report. Give --report too.")
        if "-" in (self.output, self.report):
            raise InputError("Standard output is for the figures. Give the name of a file.")
        if self.output and self.report and realpath(self.output) == realpath(self.report):
            raise InputError("The predictions and the report need different files.")
        choices = self.choices
        trains = choices.columns or choices.ignore or choices.kinds or choices.group
        if self.model_path and (trains or self.recipe != ModelChoices()):
            raise InputError(
                "--model is scored as it was trained, so it takes no training options."
            )

    def check_outputs(self, data: Data) -> None:
        inputs: list[str | Path] = [*self.patterns, *data.paths, *filter(None, [self.model_path])]
        check_output(self.output, inputs)
        check_output(self.report, inputs, ".html")

    def extras(self, classes: Sequence[Any]) -> Extras:
        named, alphas = self.decision.positive, self.recipe.alphas
        positive = None if named is None else find_class(named, classes)
        kept = max(self.mistakes, DEFAULT_MISTAKES)
        compared = alphas if len(alphas) > 1 else ()
        return Extras(positive, self.per_feature, compared, kept, self.slices)

    @cached_property
    def slices(self) -> Slices | None:
        return Slices(self.by) if self.by else None

    @property
    def kept(self) -> list[str]:
        """The column of --by is read as it stands, whether or not the model uses it."""
        return [self.by] if self.by else []

    def scored(self, rows: Chunk) -> Batch:
        """Return rows to score, with their values of --by."""
        if self.slices is None:
            return rows.labelled()
        if len(rows.kept) > 1:
            raise InputError("--by takes one column.")
        return self.slices.marked(rows.labelled(), rows.kept[0])

    def row_names(self, data: Data) -> Sequence[str]:
        """They may take a pass over the files, so they are read only if they will be shown."""
        return file_names(data) if self.mistakes or self.report or self.output else ()

    def times(self, rows: Chunk) -> Floats | None:
        if not self.choices.time:
            return None
        if rows.times is None:
            raise InputError("Images have no column of times.")
        return read_times(rows.times, self.choices.time, len(rows.inputs))


@click.command("evaluate", cls=options.Command)
@click.argument("patterns", metavar="DATA...", nargs=-1, required=True)
@click.option("--folds", metavar="K", type=int, help="Cross-validate in K folds.  [default: 5]")
@click.option("--repeats", metavar="N", type=int, help="Draw N random splits instead.")
@click.option(
    "--test-size", metavar="SHARE", type=float, help="What each holds out.  [default: 0.2]"
)
@click.option("--test", metavar="FILE", help="Train on all of DATA, and score this file.")
@click.option("--test-labels", metavar="FILE", help="For images: the labels of --test.")
@click.option("--model", "model_path", metavar="MODEL", help="Score a saved model on DATA.")
@click.option("--stratify/--no-stratify", default=True, help="Keep the classes' shares in splits.")
@click.option("--seed", metavar="N", default=0, help="What splits are drawn from.  [default: 0]")
@click.option("--time", metavar="COL", help="Always test on later rows than are trained on.")
@click.option("--by", metavar="COL", help="Give the figures for each value of this column.")
@click.option("--per-feature", is_flag=True, help="Also measure each column alone.")
@click.option(
    "--mistakes",
    metavar="N",
    type=click.IntRange(0, 10_000),
    default=0,
    help="Print the N most confident mistakes.",
)
@click.option("-o", "--output", metavar="OUT", help="Write the held-out predictions as CSV.")
@click.option("--report", metavar="FILE.html", help="Write a page with plots.")
@click.option("--row", metavar="N", type=int, help="Explain this row, from 0, in the report.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
@options.column_options
@options.model_options
@options.decision_options
@options.reading_options
def command(**given: Any) -> None:
    """Measure accuracy on rows that the model has not seen.

    Several values in --alpha are compared, and cross-validation on the training rows picks one.
    A saved model is scored in flat memory, however large DATA is.

    \b
      naivete evaluate customers.csv --target churn --report churn.html
      naivete evaluate train.csv --target churn --test test.csv --cost yes=5
      naivete evaluate loans.csv --target default --time issued --ignore sex --by sex
      naivete evaluate sms.tsv --target 1 --plain --alpha 0.1,1,10 --mistakes 5
      naivete evaluate march.csv --model churn.nb --json
    """
    splitting = ("folds", "repeats", "test_size", "stratify", "seed")
    plan = SplitPlan(**{name: given.pop(name) for name in splitting})
    arguments = Arguments(plan=plan, **given)
    if arguments.model_path and not arguments.report:
        hide_pandas()
    result = _score_saved(arguments) if arguments.model_path else _train_and_score(arguments)
    print_result(result, arguments.as_json, arguments.mistakes)


def _train_and_score(arguments: Arguments) -> Evaluation:
    choices = arguments.choices
    data = training_data(arguments.patterns, choices, arguments.reading, arguments.kept)
    arguments.check_outputs(data)
    rows = data.whole()
    dataset = rows.labelled() if arguments.test else arguments.scored(rows)
    notes, scored = list(data.notes), data
    classes = dataset.labels.classes.tolist()
    extras, decision = arguments.extras(classes), arguments.decision.resolve(classes)
    learner = Learner(arguments.recipe.method_for(data, arguments.decision), decision)
    study = Study(learner, dataset, arguments.plan, times=arguments.times(rows))
    tested: Sequence[Path] = ()
    if arguments.test:
        # The trained model says how to read the test file, as it will at `predict`.
        model, labelled = learner.fit(dataset), replace(choices, labels=arguments.test_labels)
        test = model_data(
            [arguments.test], model, replace(labelled, ignore=()), arguments.reading, arguments.kept
        )
        arguments.check_outputs(test)
        rows = test.whole()
        if study.times is not None and (later := arguments.times(rows)) is not None:
            check_later(study.times, later)
        study = replace(study, test=arguments.scored(rows), trained=model)
        notes, scored, tested = [*notes, *test.notes], test, test.paths
    result = run_study(study, extras)
    result.notes = [*dict.fromkeys(notes), *result.notes]
    result.row_names = arguments.row_names(scored)
    if arguments.report:
        save_report(result, arguments.report, data, arguments.row, tested)
    if arguments.output:
        write_predictions(result, arguments.output)
    return result


def _score_saved(arguments: Arguments) -> Evaluation:
    model = arguments.decision.apply(read_model(str(arguments.model_path)))
    data = model_data(
        arguments.patterns, model, arguments.choices, arguments.reading, arguments.kept
    )
    arguments.check_outputs(data)
    at_hand: list[Batch] = []

    def batches() -> Iterator[Batch]:
        for rows in data.shown("Scoring"):
            dataset = arguments.scored(rows)
            if arguments.report and (not at_hand or arguments.row in dataset.rows):
                at_hand[:] = [dataset]
            yield dataset

    names = arguments.row_names(data)
    with streamed_predictions(model, arguments.output, names) as listener:
        result = run_model(model, batches(), arguments.extras(model.labels), listener)
        result.notes = [*data.notes, *result.notes]
        result.row_names = names
        if arguments.report:
            result.rows_at_hand = at_hand[0]
            save_report(result, arguments.report, data, arguments.row)
    return result
