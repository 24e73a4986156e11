"""Tells the files that a report wrote from the user's own, which are never overwritten."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from xaibench.errors import not_ours
from xaibench.io.files import write_atomically

_LEDGER = ".bench-export.json"
"""The checksum of each file that was exported to its folder."""
_OUR_TITLE = re.compile(rb"<title>(xaibench report|Recourse audit)</title>")


def check_page(path: Path, flag: str) -> None:
    if path.is_file() and path.stat().st_size and not _OUR_TITLE.search(path.read_bytes()):
        raise not_ours(path, flag)


def export(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all the files; or none, if one would replace what no export wrote."""
    try:
        ledger = dict(json.loads((folder / _LEDGER).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        ledger = {}
    for name, content in files.items():
        path = folder / name
        if path.is_file() and _checksum(path.read_bytes()) not in (ledger.get(name), _checksum(content)):
            raise not_ours(path, "--export")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name, content in files.items():
            write_atomically(folder / name, content)
            ledger[name] = _checksum(content)
    finally:
        write_atomically(folder / _LEDGER, json.dumps(ledger, indent=1))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
