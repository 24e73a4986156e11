"""Downloads, bounded in time by running them in a process that can be ended."""

import io
import itertools
import multiprocessing
import os
import socket
import tempfile
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable
from concurrent.futures import TimeoutError as Overdue
from dataclasses import dataclass
from typing import Any

import pebble

from xaibench.errors import BadInput
from xaibench.io.tables.limits import MAX_BYTES

OPENML_SERVER = "https://www.openml.org/api/v1/xml"
_CONNECT_SECONDS = 4


class DownloadFailed(BadInput):
    pass


@dataclass(frozen=True)
class Download:
    csv: str
    target: str | None = None
    nominal: tuple[str, ...] = ()
    """The columns that the source declares as categories. In CSV they may look like numbers."""


def download_openml(number: int) -> Download:
    """The table, checked against OpenML's checksum."""
    server = os.environ.get("BENCH_OPENML_SERVER", OPENML_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        return _bounded(server, _openml, server, number, folder)


def download_member(url: str, member: str) -> Download:
    """One CSV file of a zip archive, whose checksum the archive carries."""
    return _bounded(url, _member, url, member)


def _bounded(url: str, function: Callable[..., Any], *arguments: object) -> Download:
    seconds = float(os.environ.get("BENCH_DOWNLOAD_SECONDS", 180))
    address = urllib.parse.urlsplit(url)
    try:
        with pebble.ProcessPool(1, context=multiprocessing.get_context("spawn")) as pool:
            # The openml client retries for long; a connection test tells at once if there is no network.
            if address.scheme not in urllib.request.getproxies():
                port = address.port or (443 if address.scheme == "https" else 80)
                pool.schedule(_reach, [address.hostname, port], timeout=_CONNECT_SECONDS + 1).result()
            result: Download = pool.schedule(function, list(arguments), timeout=seconds).result()
            return result
    except Overdue:
        raise DownloadFailed(f"{address.hostname} did not answer in time") from None
    except Exception as error:
        raise DownloadFailed(f"{address.hostname}: {error}") from None


def _reach(host: str, port: int) -> None:
    socket.create_connection((host, port), _CONNECT_SECONDS).close()


def _openml(server: str, number: int, folder: str) -> Download:
    # ARFF comes with a checksum and Parquet does not. The client's own cache is not kept, as it deletes
    # a data set's folder whenever a request fails.
    os.environ.update(OPENML_SKIP_PARQUET="true", OPENML_CACHE_DIR=folder, XDG_CONFIG_HOME=folder)
    import openml

    openml.config.server = server
    openml.config.set_root_cache_directory(folder)
    openml.config.set_retry_policy("human", 2)
    try:
        dataset: Any = openml.datasets.get_dataset(number, download_data=True)
        table, _, is_nominal, names = dataset.get_data()
        nominal = tuple(itertools.compress(names, is_nominal))
        return Download(table.to_csv(index=False), dataset.default_target_attribute, nominal)
    except Exception as error:  # the client's own exceptions do not all survive pickling
        raise RuntimeError(str(error)) from None


def _member(url: str, member: str) -> Download:
    try:
        with urllib.request.urlopen(url) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.read(MAX_BYTES)))
    except OSError as error:
        raise RuntimeError(str(error)) from None
    with archive.open(member) as file:
        return Download(file.read(MAX_BYTES).decode())
