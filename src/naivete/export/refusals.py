"""The models that can be scored only in Python."""

from dataclasses import replace

from naivete.core.encoders.columns import Numbers
from naivete.core.forms.tails import Tails
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.wording import listing


def exportable(scoring: Scoring, language: str) -> Scoring:
    """Return what SQL or ONNX must score, or say why it could not give the model's answers."""
    for part in scoring.parts:
        if isinstance(part.form, Tails):
            raise InputError(
                f"A p-value model cannot be exported: {listing(part.terms, 3)} would need the "
                f"tail of a t distribution, which {language} lacks. Use NaiveBayes (--method "
                "bayes)."
            )
        if scoring.schema is None and not isinstance(part.encoder, Numbers):
            raise InputError(
                "An image model cannot be exported: it reads pictures, not columns. To score "
                f"pixels in {language}, train on the table that `naivete flatten` writes."
            )
    if scoring.schema is None:
        return scoring
    texts = scoring.schema.of_kind("text")
    if used := [name for name in texts if name not in scoring.schema.unknown]:
        raise InputError(
            f"The text in {listing(used)} cannot be exported: {language} cannot split it into the "
            "same words. Train with the kind 'ignore' or 'categorical' for it, or make it unknown."
        )
    # An unknown text gives no evidence.
    parts = tuple(part for part in scoring.parts if set(texts).isdisjoint(part.terms))
    return replace(scoring, parts=parts)
