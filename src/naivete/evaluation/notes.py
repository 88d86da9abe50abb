"""What a reader should know before trusting an evaluation's figures."""

from collections.abc import Iterator

from naivete.evaluation.tally import MAX_LISTED_ERRORS, Tally
from naivete.wording import counted, listing, percent


def tally_notes(tally: Tally) -> Iterator[str]:
    if n_unseen := int(tally.unseen.sum()):
        yield (
            f"Training never saw the label of {counted(n_unseen, 'scored row')}, which can only "
            f"be wrong: {listing(tally.classes[tally.unseen > 0].tolist())}. AUC and its curves "
            "leave these rows out."
        )
    if tally.repeats[0]:
        yield _repeats(tally)
    if len(tally.classes) == 2 and tally.n_errors > MAX_LISTED_ERRORS:
        yield f"Only the first {MAX_LISTED_ERRORS:,} mistakes are listed by index."
    if tally.sample.is_thinned:
        yield "AUC, curves and thresholds are estimated from a sample of each class's rows."


def _repeats(tally: Tally) -> str:
    (count, weight, right), n_rows = tally.repeats, tally.counts.sum()
    note = f"{count:,.0f} of {n_rows:,.0f} held-out rows repeat a training row."
    if count < n_rows and (fresh := tally.confusion.sum() - weight) > 0:
        note += f" Accuracy on the others is {percent((tally.confusion.trace() - right) / fresh)}."
    return note
