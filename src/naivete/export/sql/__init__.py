"""Write a model as a query, so that it scores rows inside the database that holds them."""

from naivete.export.sql.answers import to_sql

__all__ = ["to_sql"]
