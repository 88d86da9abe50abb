"""Names as a database tells them apart."""

import re
from collections.abc import Iterable

from naivete.errors import InputError
from naivete.export.sql.dialects.base import Dialect
from naivete.wording import quote

_TABLE_PART = r'"((?:[^"]|"")+)"(?=\.|\Z)|([^.]+)'


class NamePool:
    """Hands out names that fit the database and that differ from all before them."""

    def __init__(self, dialect: Dialect, taken: Iterable[str] = ()) -> None:
        self._dialect = dialect
        self._taken = set(map(dialect.name_key, taken))
        self._repeats: dict[bytes, int] = {}

    def __contains__(self, name: str) -> bool:
        return self._dialect.name_key(name) in self._taken

    def fresh(self, wanted: str) -> str:
        name, key = self._fitted(wanted, ""), self._dialect.name_key(wanted)
        while name in self:
            self._repeats[key] = self._repeats.get(key, 1) + 1
            name = self._fitted(wanted, f"_{self._repeats[key]}")
        self._taken.add(self._dialect.name_key(name))
        return name

    def _fitted(self, name: str, suffix: str) -> str:
        if (limit := self._dialect.max_name_bytes) is not None:
            name = name.encode()[: limit - len(suffix)].decode(errors="ignore")
        return name + suffix


def check_name(name: str, what: str) -> None:
    if not name or re.search("[\0\ud800-\udfff]", name):
        fault = "holds NUL or is not valid Unicode" if name else "is empty"
        raise InputError(f"SQL cannot name the {what} {quote(name)}: it {fault}. Rename it.")


def check_columns(names: Iterable[str], dialect: Dialect) -> None:
    """Refuse columns that the database would take for each other."""
    seen: dict[bytes, str] = {}
    for name in names:
        check_name(name, "column")
        if (other := seen.setdefault(dialect.name_key(name), name)) != name:
            limit = dialect.max_name_bytes
            rule = f"reads only {limit} bytes of a name" if limit else "ignores case in names"
            raise InputError(
                f"The columns {quote(other)} and {quote(name)} are one column to {dialect.title}, "
                f"which {rule}. Rename one of them."
            )


def table_parts(table: str) -> list[str]:
    """Split `schema.table` at the dots that stand outside double quotes."""
    found = list(re.finditer(_TABLE_PART, table)) if isinstance(table, str) else []
    if not 0 < len(found) <= 3 or ".".join(part[0] for part in found) != table:
        raise InputError(
            f"The table must be a name such as 'customers' or 'sales.customers', not {table!r}. "
            "Put a name that holds a dot in double quotes."
        )
    check_name(table, "table")
    return [part[2] or part[1].replace('""', '"') for part in found]
