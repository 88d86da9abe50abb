"""Write docs/api.md from the signatures and docstrings: python scripts/api_reference.py"""

import inspect
import re
from pathlib import Path

import naivete
from naivete.core.explanation import Explanation

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

`python scripts/api_reference.py` writes this page from the docstrings, which `help()` shows whole.
"""
ESTIMATORS = naivete.NaiveBayes, naivete.PValueClassifier, naivete.ImageNB, Explanation
# The other layers of the package call these.
INTERNAL = {"decision", "from_model", "method"}


def first_sentence(text):
    return re.split(r"(?<=\.) (?=[A-Z`])", " ".join(text.split()))[0]


def entry(name, value):
    if not (inspect.isclass(value) and issubclass(value, Exception)):
        parameters = inspect.signature(value).parameters.values()
        untyped = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        name += str(inspect.Signature(untyped))
    return f"`{name}`", first_sentence(inspect.getdoc(value))


def exported(module, prefix=""):
    return [entry(prefix + name, getattr(module, name)) for name in module.__all__]


def arguments(cls):
    section = inspect.getdoc(cls).split("----------\n")[1].split("\n\n")[0]
    for name, kind, text in re.findall(r"(\w+) : (.*)\n((?: .*\n?)+)", section):
        yield f"`{name}`: {kind}", " ".join(text.split())


def methods():
    """Yield those of the first estimator, and then what the others add."""
    seen = set(INTERNAL)
    for cls in ESTIMATORS:
        for name, method in inspect.getmembers(cls, inspect.isfunction):
            if name[0] != "_" and name not in seen and method.__module__.startswith("naivete"):
                seen.add(name)
                yield entry(name if cls is ESTIMATORS[0] else f"{cls.__name__}.{name}", method)


def table(title, heading, rows):
    lines = "".join(f"| {name} | {text} |\n" for name, text in rows)
    return f"\n## {title}\n\n| {heading} | what it does |\n| --- | --- |\n{lines}"


def reference():
    names = exported(naivete) + exported(naivete.distributed, "distributed.")
    return (
        INTRODUCTION
        + table("Classes and functions", "in `naivete`", names)
        + table("Arguments", "of `NaiveBayes`", arguments(naivete.NaiveBayes))
        + table("Methods", "of `NaiveBayes`, and most of the other estimators", methods())
        + table("Plots", "in `naivete.plot`", exported(naivete.plot))
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
