"""A model's display in a notebook. It needs no plotting library."""

from naivete.core.model import Model
from naivete.report.html import render
from naivete.report.outline import Outline
from naivete.report.terms import ranking


def model_html(model: Model) -> str:
    """Return an HTML fragment that ranks the model's columns by importance, and then its pairs."""
    outline = Outline.of(model)
    n_terms = len(outline.columns) + len(outline.pairs)
    return render("notebook.html", model=model, outline=outline, ranked=ranking(outline), n=n_terms)
