"""The public tables, which lie beside the checkout with the protocol that splits them."""

import importlib
import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path.insert(0, str(SHARED / "tools"))
protocol = importlib.import_module("protocol")


def every_table(folder):
    """Return the names of the tables in "tables" or in "modern"."""
    paths = (SHARED / "data" / folder).glob("*.csv" if folder == "tables" else "*.csv.gz")
    return sorted(path.name.split(".")[0] for path in paths)


def path_of(name):
    classic = SHARED / "data" / "tables" / f"{name}.csv"
    return classic if classic.exists() else SHARED / "data" / "modern" / f"{name}.csv.gz"


def load(name):
    """Return a table, its labels, and the rows of its first split."""
    frame, y, splits = protocol.load(path_of(name))
    return frame, y, *splits[0]
