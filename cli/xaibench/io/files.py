"""Files that `bench` ships and writes."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import shutil
import uuid
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Text that a spreadsheet would run as a formula, and text that already looks escaped.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
TEMPORARY = re.compile(r"\..+\.[0-9a-f]{32}\.tmp")

_TRUETYPE = 42
"""matplotlib would embed Type 3 fonts, which publishers refuse."""


def bundled(folder: str) -> Path:
    """`configs` or `datasets`: beside the package in a wheel, at the repository's root in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the whole new one, whatever happens to this process.

    The file keeps its mode. A link's target is written, and so is a pipe or a device.
    """
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and (not path.is_file() or _is_a_stream(path)):
        with path.open("ab") as stream:
            stream.write(data)
        return
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")
    try:
        temporary.touch()
        if target.exists():
            shutil.copymode(target, temporary)  # before the content, which may be private
        temporary.write_bytes(data)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def _is_a_stream(path: Path) -> bool:
    """`/dev/stdout` may lead to a file that the shell has opened, which must not be replaced."""
    return path.absolute().as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))


def figure_bytes(figure: Figure, file_format: str) -> bytes:
    import matplotlib

    buffer = io.BytesIO()
    with (
        warnings.catch_warnings(),
        matplotlib.rc_context({"pdf.fonttype": _TRUETYPE, "ps.fonttype": _TRUETYPE}),
    ):
        warnings.filterwarnings("ignore", "(?s)Glyph .* missing from font")  # users' names may hold any
        figure.savefig(buffer, format=file_format, dpi=130)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    write_atomically(path, figure_bytes(figure, path.suffix[1:].lower()))


def digest(*parts: Any) -> str:
    """A stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def to_csv(table: pd.DataFrame, float_format: str | None = None) -> str:
    """CSV in which text that a spreadsheet would run starts with an apostrophe. Numbers stay numbers."""
    safe = table.copy(deep=False)
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O":
            safe.isetitem(position, column.astype(object).map(_escape))
    header = [_escape(str(name)) for name in table.columns]
    return str(safe.to_csv(index=False, header=header, lineterminator="\n", float_format=float_format))


def unescape(value: Any) -> Any:
    """Undo `to_csv`'s apostrophe."""
    return value[1:] if isinstance(value, str) and value[:1] == "'" and _FORMULA.match(value) else value


def _escape(value: Any) -> Any:
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if risky else value
