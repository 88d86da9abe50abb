"""A model's display in a notebook. It needs no plotting library."""

from naivete.core.model import Model
from naivete.report.html import render
from naivete.report.terms import ranking

MAX_TERMS = 15


def model_html(model: Model) -> str:
    """Return an HTML fragment that ranks the model's terms by importance."""
    tables = model.tables()
    return render("notebook.html", model=model, ranked=ranking(tables[:MAX_TERMS]), n=len(tables))
