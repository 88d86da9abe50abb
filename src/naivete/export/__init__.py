"""Write a model as a query, so that it scores rows inside the database that holds them."""

from naivete.export.dialects import DIALECTS
from naivete.export.sql import to_sql

__all__ = ["DIALECTS", "to_sql"]
