"""Templates, in which every value is escaped, and a model's display in a notebook."""

import math
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from naivete.core.model import Model
from naivete.report.outline import Outline
from naivete.report.terms import ranking
from naivete.wording import abridged, amount, percent, term_name

MAX_LOG_ODDS = math.log(999_000)


def _odds(log_odds: float) -> str:
    if abs(log_odds) > MAX_LOG_ODDS:
        return "over a million to 1" if log_odds > 0 else "1 to over a million"
    ratio = f"{float(f'{math.exp(abs(log_odds)):.3g}'):,g}"
    return f"{ratio} to 1" if log_odds >= 0 else f"1 to {ratio}"


def _place(value: float, scale: float) -> int:
    """Return the percentage of a bar's width, whose middle is zero."""
    return round(50 + 50 * max(-1, min(1, value / scale)))


def _breakable(text: str) -> Markup:
    """Let a long name wrap after an underscore, rather than inside a word."""
    return escape(text).replace("_", Markup("_<wbr>"))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("naivete.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "amount": amount,
        "odds": _odds,
        "percent": percent,
        "place": _place,
        "breakable": _breakable,
        "short": abridged,
        "term": term_name,
    }
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def model_html(model: Model) -> str:
    """Return an HTML fragment that ranks the model's columns by importance, and then its pairs.

    It needs no plotting library.
    """
    outline = Outline.of(model)
    n_terms = len(outline.columns) + len(outline.pairs)
    return render("notebook.html", model=model, outline=outline, ranked=ranking(outline), n=n_terms)
