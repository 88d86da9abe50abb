"""Reach a scheduler by its address, and turn a cluster's failures into short messages."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker, as_completed
from distributed.comm.core import CommClosedError

import naivete
from naivete.errors import InputError

CONNECT_SECONDS = 5.0


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yield a client of a cluster whose machines all have this release."""
    # Dask logs a traceback for each fault that it also raises.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with _connect(address) as client:
        try:
            _check_versions(client)
            yield client
        except KilledWorker:
            raise InputError(
                "Several workers died on the same task. Give them more memory, and see their logs."
            ) from None
        except (CancelledError, CommClosedError):
            raise InputError(f"Lost the connection to the Dask scheduler at {address}.") from None


def finishing(futures: Sequence[Any]) -> Any:
    """Return an iterator of the futures as they end. Its `count()` is how many are left."""
    return as_completed(futures, futures[0].client.loop)


def _connect(address: str) -> Any:
    # Given no address, Dask would start a cluster of its own.
    if not address.strip():
        raise InputError("The scheduler's address is empty. It looks like tcp://127.0.0.1:8786.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address that `dask scheduler` "
            "printed, and that it is still running."
        ) from None
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use {address} as a scheduler's address: {error}") from None


def _check_versions(client: Any) -> None:
    found = client.get_versions(packages=["naivete"])
    machines = {f"worker at {address}": each for address, each in found["workers"].items()}
    for machine, versions in {"scheduler": found["scheduler"], **machines}.items():
        if (version := versions["packages"]["naivete"]) != naivete.__version__:
            has = f"has naivete {version}" if version else "lacks naivete"
            raise InputError(
                f"The {machine} {has}. Install naivete {naivete.__version__} there, from the same "
                "checkout or wheel as here."
            )
