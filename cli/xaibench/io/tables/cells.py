"""A file of any supported format as named columns of untyped cells."""

from __future__ import annotations

import csv
import gzip
import io
import itertools
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench.errors import BadInput, unknown
from xaibench.io.decoding import decode
from xaibench.io.tables.options import ReadOptions

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
MAX_COLUMNS = 10_000
_DELIMITERS = "\t;|,"  # in a tie the comma loses, as it may be a decimal mark
_SNIFFED_ROWS = 200
_SUM_LABEL = re.compile(r"(grand )?total[es]?:?|sum(me)?:?|gesamt(ergebnis)?:?", re.IGNORECASE)

Line = tuple[int, list[Any]]


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame
    """Indexed by the line (or row) of the file."""
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)


def read_cells(path: Path, options: ReadOptions) -> Cells:
    if not path.is_file():
        raise BadInput(f"There is no file {str(path)!r}.")
    _check_bytes(path.stat().st_size, path)
    data = path.read_bytes()
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.open(io.BytesIO(data)).read(MAX_BYTES + 1)  # noqa: SIM115
            _check_bytes(len(data), path)
        if data.startswith(b"PAR1"):
            return _parquet(data, path)
        if data.startswith(b"PK\x03\x04"):
            return _excel(data, path, options)
    except BadInput:
        raise
    except (OSError, EOFError, KeyError, ValueError, SyntaxError, zlib.error, zipfile.BadZipFile) as error:
        raise BadInput(f"{path} is damaged, or is no gzip, Parquet or .xlsx file: {error}") from None
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{path} is an old Excel file. Save it as .xlsx or CSV.")
    text = decode(data, options.encoding, str(path))
    if ".arff" in path.name.lower():
        return _arff(text, path)
    return _delimited(text, path, options)


def _check_bytes(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise BadInput(f"{path} holds more than the limit of {MAX_BYTES:,} bytes.")


def _check_shape(n_rows: int, n_columns: int, path: Path) -> None:
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise BadInput(f"{path} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells.")


def _parquet(data: bytes, path: Path) -> Cells:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
    _check_shape(file.metadata.num_rows, file.metadata.num_columns, path)
    frame = file.read().to_pandas()
    return Cells(_named(frame.set_axis(range(1, len(frame) + 1)), list(frame.columns), path))


def _arff(text: str, path: Path) -> Cells:
    import arff

    try:
        parsed = arff.load(io.StringIO(text, newline=None))
    except (arff.ArffException, ValueError) as error:
        raise BadInput(f"{path} is not valid ARFF: {error}") from None
    attributes = parsed["attributes"]
    _check_shape(len(parsed["data"]), len(attributes), path)
    frame = pd.DataFrame(parsed["data"], range(1, len(parsed["data"]) + 1), range(len(attributes)))
    frame = frame.astype({i: "category" for i, (_, kind) in enumerate(attributes) if isinstance(kind, list)})
    return Cells(_named(frame, [name for name, _ in attributes], path))


def _excel(data: bytes, path: Path, options: ReadOptions) -> Cells:
    import openpyxl

    _check_bytes(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()), path)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    if options.sheet is not None and options.sheet not in book.sheetnames:
        raise unknown("sheet", options.sheet, book.sheetnames)
    sheet = book[options.sheet or book.sheetnames[0]]
    rows = [["" if cell is None else cell for cell in row] for row in _bounded(sheet.values, path)]
    width = max(map(len, rows), default=0)
    frame, notes = _framed(enumerate((row + [""] * (width - len(row)) for row in rows), 1), path, options)
    if options.sheet is None and len(book.sheetnames) > 1:
        notes.append(f"read sheet {sheet.title!r}, the first of {len(book.sheetnames)}")
    return Cells(frame, None, notes)


def _bounded(rows: Iterable[Any], path: Path) -> Iterator[Any]:
    for count, row in enumerate(rows, 1):
        _check_shape(count, len(row), path)
        yield row


def _delimited(text: str, path: Path, options: ReadOptions) -> Cells:
    text, delimiter = text.rstrip("\x1a"), options.delimiter
    if text[:4].lower() == "sep=" and text[5:6] in ("\r", "\n"):  # Excel's own hint
        delimiter, text = delimiter or text[4], text[5:]
    delimiter = delimiter or max(_DELIMITERS, key=lambda option: _agreement(text[:1_000_000], option))
    reader = _reader(text, delimiter, strict=True)
    try:
        frame, notes = _framed(((reader.line_num, row) for row in _bounded(reader, path)), path, options)
    except csv.Error as error:
        raise BadInput(
            f"{path}, line {reader.line_num}: a quotation mark is out of place ({error})."
        ) from None
    return Cells(frame, delimiter, notes)


def _reader(text: str, delimiter: str, strict: bool) -> Any:
    lines = io.StringIO(text, newline=None)
    # Spaces after a closing quotation mark are padding, which strict reading would refuse.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict and '" ' not in text)


def _agreement(text: str, delimiter: str) -> int:
    """How many of the first rows share the most common number of cells, if that is more than one."""
    try:
        widths = Counter(len(row) for row in itertools.islice(_reader(text, delimiter, False), _SNIFFED_ROWS))
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _filled(row: list[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def _framed(numbered: Iterable[Line], path: Path, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    lines = [(number, row) for number, row in numbered if any(str(cell).strip() for cell in row)]
    lines = [line for line in lines if line[0] >= (options.header_line or 0)]
    if not lines:
        raise BadInput(f"{path} is empty.")
    start = 0 if options.header_line else _header_position(lines)
    (header_line, header), body = lines[start], lines[start + 1 :]
    notes = [f"skipped the text above the header in line {header_line}"] if start else []
    if body and _is_sum_line(body[-1][1], body[:-1]):
        notes.append(f"skipped the totals in line {body.pop()[0]}")
    width = max(i for i, name in enumerate(header) if str(name).strip()) + 1
    for number, row in body:
        if len(row) < width or (len(row) > len(header) and _filled(row[len(header) :])):
            raise BadInput(
                f"{path}, line {number}: {len(row)} cells, but the header in line {header_line} has "
                f"{len(header)}."
            )
    rows = [row if len(row) == len(header) else (row + [""] * len(header))[: len(header)] for _, row in body]
    frame = pd.DataFrame(rows, [number for number, _ in body], range(len(header)), dtype=object)
    used = [i for i, name in enumerate(header) if str(name).strip() or _filled(frame[i].unique().tolist())]
    return _named(frame[used], [header[i] for i in used], path), notes


def _is_sum_line(last: list[Any], others: list[Line]) -> bool:
    """A spreadsheet's closing line: it starts with a word such as Total, which no other row does."""
    label = str(last[0]).strip()
    return bool(_SUM_LABEL.fullmatch(label)) and all(str(row[0]).strip() != label for _, row in others)


def _header_position(lines: list[Line]) -> int:
    """The first line that is about as full as the data; titles and comments above it are sparser."""
    counts = sorted(_filled(row) for _, row in lines[:_SNIFFED_ROWS])
    usual = counts[len(counts) // 2]
    for position, (_, row) in enumerate(lines[:_SNIFFED_ROWS]):
        comment = str(row[0]).startswith("#") and _filled(row) < usual
        if not comment and _filled(row) >= min(usual, max(2, 0.6 * usual)):
            return position
    return 0


def _named(frame: pd.DataFrame, header: list[Any], path: Path) -> pd.DataFrame:
    names = [str(name).strip() or f"Unnamed: {i}" for i, name in enumerate(header)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise BadInput(f"{path} has more than one column named {repeated[0]!r}.")
    if not len(frame):
        raise BadInput(f"{path} has a header but no rows.")
    return frame.set_axis(names, axis=1)
