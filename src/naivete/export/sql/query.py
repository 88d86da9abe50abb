"""A query as named steps, each computed once for a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from naivete.errors import InputError
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.names import NamePool, table_parts
from naivete.export.sql.syntax import Sql, quoted

SOURCE = "source"
MAX_STEM = 40
MAX_LINE = 100


@dataclass
class Step:
    """A value that is computed in one stage, and passed on until the `last` stage that reads it."""

    value: Sql
    read: list["Step"]
    stage: int
    last: int = 0


class Query:
    """Each stage is a SELECT from the one before, and the first reads the user's table."""

    def __init__(self, table: str, dialect: Dialect) -> None:
        self.dialect = dialect
        self._table = table_parts(table)
        self._steps: dict[str, Step] = {}
        self._names = NamePool(dialect)
        self._generator = sqlglot.Dialect.get_or_raise(dialect.name).generator()

    def source(self, name: str) -> Sql:
        """A column of the table. Unqualified, SQLite would read an absent one as a string."""
        return exp.Column(this=quoted(name), table=exp.Identifier(this=SOURCE))

    def define(self, subject: object, role: str, value: Sql, after: Sequence[Sql] = ()) -> Sql:
        """Add a step that reads either the table or other steps, and return its column.

        It also waits for the steps in `after`, so that fewer values are needed at once.
        """
        stem = re.sub(r"\W+", "_", str(subject))[:MAX_STEM].strip("_")
        name = self._names.fresh(f"{stem}_{role}")
        read = self._read_by(value)
        earlier = [*read, *(self._steps[column.name] for column in after)]
        self._steps[name] = Step(value, read, 1 + max((s.stage for s in earlier), default=0))
        return exp.Column(this=quoted(name))

    def select(self, outputs: Sequence[tuple[str, Sql]]) -> str:
        """Return the query for these named values, with only the steps that they need."""
        read = [step for _, value in outputs for step in self._read_by(value)]
        final = 1 + max(step.stage for step in read)
        for step in read:
            step.last = final
        for step in reversed(self._steps.values()):
            if step.last:
                for needed in step.read:
                    needed.last = max(needed.last, step.stage)
        stages = [self._stage(stage) for stage in range(1, final)]
        self._check_width(max(map(len, [*stages, outputs])))

        names, clauses = NamePool(self.dialect, self._table), []
        source = f"{'.'.join(self._sql(quoted(part)) for part in self._table)} AS {SOURCE}"
        for number, columns in enumerate(stages, 1):
            name = names.fresh(f"stage_{number}")
            clauses.append(f"{name} AS (\n{self._select(columns, source)}{self.dialect.fence}\n)")
            source = name
        return f"WITH {', '.join(clauses)}\n{self._select(outputs, source).lstrip()}\n"

    def _read_by(self, value: Sql) -> list[Step]:
        return [self._steps[c.name] for c in value.find_all(exp.Column) if not c.table]

    def _stage(self, stage: int) -> list[tuple[str, Sql | None]]:
        return [
            (name, step.value if step.stage == stage else None)
            for name, step in self._steps.items()
            if step.stage <= stage < step.last
        ]

    def _check_width(self, width: int) -> None:
        if width > self.dialect.max_columns:
            raise too_wide(width, self.dialect)

    def _select(self, columns: Sequence[tuple[str, Sql | None]], source: str) -> str:
        """Give each column a line. sqlglot's own layout would give one to each branch of a CASE."""
        lines = [
            ("" if value is None else f"{self._laid_out(value)} AS ") + self._sql(quoted(name))
            for name, value in columns
        ]
        return "  SELECT\n    " + ",\n    ".join(lines) + f"\n  FROM {source}"

    def _laid_out(self, value: Sql) -> str:
        """Give each term of a long sum a line, also where the sum has a condition."""
        match value:
            case exp.Add():
                texts = list(map(self._sql, value.flatten(unnest=False)))
                return ("\n      + " if sum(map(len, texts)) > MAX_LINE else " + ").join(texts)
            case exp.Case(args={"this": None, "default": None, "ifs": [only]}):
                result = self._laid_out(only.args["true"])
                return f"CASE WHEN {self._sql(only.this)} THEN {result} END"
        return self._sql(value)

    def _sql(self, value: Sql) -> str:
        return self._generator.sql(value)


def too_wide(width: int, dialect: Dialect) -> InputError:
    return InputError(
        f"The query would need at least {width:,} columns at once, and the limit for "
        f"{dialect.title} is {dialect.max_columns:,}. Use fewer columns or classes."
    )
