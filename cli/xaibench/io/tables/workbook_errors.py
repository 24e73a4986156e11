"""A workbook's error cells, such as #DIV/0!. calamine gives them as empty, so they would pass for gaps."""

import io
import re
import zipfile
from typing import Any

from xaibench.errors import BadInput

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_EXCEL_ERROR = re.compile(rb"""(<(?:\w+:)?c\s[^>]*?\bt=["'])e(["'])""")
_OPEN_DOCUMENT_ERROR = re.compile(rb'<table:table-cell\s[^>]*calcext:value-type="error"[^>]*>')
_STORED_VALUE = re.compile(rb'\s(office|calcext):(value-type|value|string-value)="[^"]*"')


def with_errors_as_text(archive: zipfile.ZipFile) -> bytes | None:
    """An .xlsx or .ods workbook whose error cells are cells of text. None if it has no error cell."""
    rewritten = {}
    for name in archive.namelist():
        if "worksheets/" in name or name == "content.xml":
            content = archive.read(name)
            if b't="e"' in content or b"t='e'" in content:
                rewritten[name] = _EXCEL_ERROR.sub(rb"\1str\2", content)
            elif b'calcext:value-type="error"' in content:
                rewritten[name] = _OPEN_DOCUMENT_ERROR.sub(_as_text_cell, content)
    if not rewritten:
        return None
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, rewritten.get(name) or archive.read(name))
    return buffer.getvalue()


def _as_text_cell(tag: re.Match[bytes]) -> bytes:
    """Without a stored value, a cell of text is read as what it shows."""
    return _STORED_VALUE.sub(b"", tag[0]).replace(b"table-cell", b'table-cell office:value-type="string"', 1)


def put_errors_back(data: bytes, sheet_name: str, rows: list[list[Any]]) -> None:
    """Fill the error cells of an .xls sheet into the rows that calamine gave."""
    import xlrd

    try:
        sheet = xlrd.open_workbook(file_contents=data, on_demand=True, logfile=io.StringIO()).sheet_by_name(
            sheet_name
        )
    except Exception as error:  # it raises many kinds
        raise BadInput(
            f"The workbook's cells cannot be checked for errors ({error}). Save it as .xlsx."
        ) from None
    for line, row in enumerate(rows[: sheet.nrows]):
        for position, kind in enumerate(sheet.row_types(line)[: len(row)]):
            if kind == xlrd.XL_CELL_ERROR:
                row[position] = xlrd.error_text_from_code.get(sheet.cell_value(line, position), "#ERROR!")
