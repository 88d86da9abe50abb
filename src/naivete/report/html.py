"""Templates, in which every value is escaped."""

from functools import cache
from typing import Any

import jinja2

from naivete.wording import amount, percent, shortened, term_name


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
        "percent": percent,
        "short": shortened,
        "term": term_name,
    }
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
