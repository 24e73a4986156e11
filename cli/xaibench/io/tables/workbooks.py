"""Excel and OpenDocument workbooks, parsed by calamine."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from xaibench.errors import BadInput, unknown
from xaibench.io.tables import limits
from xaibench.io.tables.cells import Cells, RawColumn
from xaibench.io.tables.layout import SAMPLED_ROWS, header_position
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.workbook_errors import OLD_EXCEL, put_errors_back, with_errors_as_text

_OPEN_DOCUMENT_TAG = re.compile(rb"<\w+:(table|table-row|(?:covered-)?table-cell)[\s>/][^<]*")
_REPEATS = re.compile(rb"number-(?:rows|columns)-repeated=.(\d+)")


def read_workbook(data: bytes, path: Path, options: ReadOptions) -> Cells:
    """The rows from the header on."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_size(archive, path)
        data = with_errors_as_text(archive) or data
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name, rows = _sheet(book, options.sheet)
    except CalamineError as error:
        raise BadInput(f"{path} is damaged, or is no .xlsx, .xls or .ods workbook: {error}") from None
    if data.startswith(OLD_EXCEL) and rows:
        put_errors_back(data, name, rows)
    cells = Cells([_column(values) for values in zip(*rows, strict=True)], np.arange(len(rows)) + 1)
    if options.sheet is None and len(book.sheet_names) > 1:
        cells = cells.noting(f"read sheet {name!r}, one of {len(book.sheet_names)}; --sheet chooses another")
    if options.header_line:
        return cells.without(cells.lines < options.header_line)
    filled = [position for position, row in enumerate(rows[: 10 * SAMPLED_ROWS]) if set(row) != {""}][
        :SAMPLED_ROWS
    ]
    if start := header_position([cells.row(position) for position in filled]):
        return cells.without(slice(filled[start]), f"skipped the text above line {filled[start] + 1}")
    return cells


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    """calamine fills the whole rectangle up to a sheet's last value, so one far cell costs much memory."""
    limits.check_bytes(sum(member.file_size for member in archive.infolist()), path)
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            width = height = 0
            for cell in re.finditer(rb'[<:]c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(name)):
                width, height = max(width, _column_number(cell[1])), max(height, int(cell[2]))
            limits.check_shape(height - SAMPLED_ROWS, width, path)
        elif name == "content.xml":
            for height, width in _open_document_shapes(archive.read(name)):
                limits.check_shape(height - SAMPLED_ROWS, width, path)


def _open_document_shapes(content: bytes) -> Iterator[tuple[int, int]]:
    """Each sheet's rows and columns up to its last value. One tag may stand for any number of equal ones."""
    height = width = row = column = 0
    for tag in _OPEN_DOCUMENT_TAG.finditer(content):
        repeats = int(found[1]) if (found := _REPEATS.search(tag[0])) else 1
        if tag[1] == b"table":
            yield height, width
            height = width = row = 0
        elif tag[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value-type" in tag[0]:
                height, width = row, max(width, column)
    yield height, width


def _column_number(letters: bytes) -> int:
    return 26 * _column_number(letters[:-1]) + letters[-1] - ord("A") + 1 if letters else 0


def _sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, list[list[Any]]]:
    """The wanted sheet, or else the first one that is visible, is no chart, and holds something."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [
        sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    ]
    if wanted is not None and wanted not in names:
        raise unknown("sheet", wanted, names)
    for name in names if wanted is None else [wanted]:
        if rows := book.get_sheet_by_name(name).to_python(skip_empty_area=False):
            return name, rows
    return "", []


def _column(values: tuple[Any, ...]) -> RawColumn:
    stored = np.array([type(value) in (int, float) for value in values])
    texts = [str(value).removesuffix(".0") if type(value) is float else str(value) for value in values]
    return RawColumn.of("", pa.array(texts, pa.string()), stored)
