"""The report that `naivete train --report` writes."""

from naivete.cli.evaluate_data import as_study, file_names, make_learner
from naivete.cli.evaluate_output import save_report
from naivete.cli.inputs import as_batch
from naivete.core.model import Model
from naivete.evaluation.run import Extras, run_study
from naivete.evaluation.splits import DEFAULT_FOLDS, Plan
from naivete.io.datasets.base import Data
from naivete.io.datasets.tables import TableData
from naivete.wording import counted

# Training streams, so the evaluation must not hold every row either.
MAX_ROWS = 200_000


def report_training(data: Data, model: Model, path: str) -> None:
    """Cross-validate the method of `model` on the rows that it was just trained on."""
    notes = list(data.notes)
    if isinstance(data, TableData) and (n_rows := data.reader.account.rows) > MAX_ROWS:
        rows = data.whole(MAX_ROWS / n_rows)
        notes.append(
            f"The model learned from all {n_rows:,} rows, but the figures come from "
            f"cross-validating a sample of {counted(len(rows.inputs), 'row')}."
        )
    else:
        rows = data.whole()
    learner = make_learner(model.method, model.decision)
    n_units = len(rows.inputs) if rows.groups is None else len(rows.groups.unique())
    result = run_study(
        as_study(rows, as_batch(rows), learner, Plan().inner(DEFAULT_FOLDS, n_units)), Extras()
    )
    result.model, result.row_names = model, file_names(data)
    result.notes[:0] = notes
    save_report(result, path, data)
