"""Train on a Dask cluster whose workers read the files themselves, one file to a task."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

from naivete.core.data.blocks import Name
from naivete.core.data.schema import infer_schema
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.distributed.connection import connected, finishing
from naivete.distributed.partitions import Partitions, Task, lazy_call
from naivete.errors import InputError
from naivete.io.datasets.base import Chunk, Data
from naivete.io.datasets.tables import TableData
from naivete.io.paths import expand
from naivete.io.readers.account import Account
from naivete.io.readers.excel import ExcelSheet
from naivete.io.readers.mail import Mail
from naivete.io.readers.text_folder import TextFolder
from naivete.training.driver import train

_WORD_KINDS = {"words": "categorical", "text": "text"}


def shared_paths(patterns: Sequence[str]) -> list[str]:
    """Return paths that hold in any working folder."""
    paths = expand(patterns)
    if any(str(path) == "-" or not (path.is_file() or path.is_dir()) for path in paths):
        raise InputError("Workers cannot read standard input or a pipe. Save the data as files.")
    return [str(path.absolute()) for path in paths]


def fit_files(data: Data, method: Method, address: str, note: Callable[[str], None]) -> Model:
    """Return the model of all the rows, and leave the notes on them in `data`."""
    if not isinstance(data, TableData) or any(
        isinstance(source, ExcelSheet | TextFolder | Mail) for source in data.reader.files.sources
    ):
        raise InputError("--scheduler reads Parquet, CSV and JSON Lines. Train this without it.")
    with connected(address) as client:
        if not client.nthreads():
            note(f"Waiting for a worker to join {address}.")
        return data.retrying(lambda: train(_Files(data, client), method))


class _Files(Partitions):
    def __init__(self, data: TableData, client: Any) -> None:
        self.data, self._client = data, client
        # As on one machine, the first rows settle the type of the labels and what is text.
        self._head = data.head()
        self.names = self._head.names
        self._accounts: list[Any] = []

    @cached_property
    def kinds(self) -> dict[Name, str]:
        chosen: dict[Any, str] = dict(self.data.kinds)
        head = infer_schema(self._head, chosen)
        types = zip(self.data.reader.schema.names, self.data.reader.types, strict=True)
        read_as = {name: _WORD_KINDS[type_] for name, type_ in types if type_ in _WORD_KINDS}
        kinds = {
            name: kind if held == "string" else read_as[name]
            for name, kind, held in zip(head.names, head.kinds, head.types, strict=True)
            if name in read_as
        }
        return kinds | chosen

    def map(self, task: Task, only: Sequence[Name] | None = None) -> list[Any]:
        data = self.data if only is None else self.data.narrowed(only)
        files = enumerate(map(data.only, range(len(data.paths))))
        pairs = [lazy_call(partial(_run, task, number, file)) for number, file in files]
        self._accounts = [lazy_call(itemgetter(1), pair) for pair in pairs]
        return [lazy_call(itemgetter(0), pair) for pair in pairs]

    def compute(self, lazy: Any, title: str) -> Any:
        result, *accounts = self._client.compute([lazy, *self._accounts])
        pending = finishing(accounts)
        for future in self.data.watcher(
            pending, title, lambda: 1 - pending.count() / len(accounts)
        ):
            future.result()  # Raises a failure without waiting for the other files.
        self.data.reader.account = Account()
        for account in self._client.gather(accounts):
            self.data.reader.account.add(account)
        return result.result()


def _run(task: Task, number: int, file: TableData) -> tuple[Any, Account]:
    if not file.paths[0].is_file():
        raise InputError(
            f"A worker has no file {file.paths[0]}. Every worker needs the files at the same paths."
        )
    result, account = task(map(Chunk.labelled, file.rows()), number), file.reader.account
    # Some notes, such as that on the encoding, arise only deep in a file.
    account.add(Account(file_notes=list(file.reader.files.sources[0].notes)))
    return result, account
