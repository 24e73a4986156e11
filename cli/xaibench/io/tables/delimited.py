"""CSV and its relatives, parsed by pyarrow."""

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from xaibench.errors import BadInput
from xaibench.io.tables import limits
from xaibench.io.tables.cells import Cells, RawColumn, line_list
from xaibench.io.tables.layout import SAMPLED_ROWS, header_position
from xaibench.io.tables.options import ReadOptions

_DELIMITERS = "\t;|,"  # in a tie the comma loses, as it may be a decimal mark
_SAMPLED_CHARACTERS = 4_000_000
_BLOCK_BYTES = 2**26  # no row may be longer
_QUOTED = r'"(?:[^"]++|"")*+"'


def read_delimited(text: str, path: Path, options: ReadOptions) -> Cells:
    """The rows from the header on."""
    text, delimiter = text.rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n"), options.delimiter
    if text[:4].lower() == "sep=" and text[5:6] == "\n":  # Excel's own hint
        delimiter, text = delimiter or text[4], text[5:]
    delimiter = delimiter or _sniffed_delimiter(text[:_SAMPLED_CHARACTERS])
    if not delimiter.isascii() or delimiter in '"\n':
        raise BadInput(
            f"{delimiter!r} cannot divide the cells of {path}; use a sign such as a comma or a tab."
        )
    if delimiter == " ":
        text = _with_single_spaces(text)
    first_line = options.header_line or _first_line(text[:_SAMPLED_CHARACTERS], delimiter)
    text = "".join(text.split("\n", first_line - 1)[first_line - 1 :])
    sample = [row for _, row in _rows(text[:_SAMPLED_CHARACTERS], delimiter)]
    if not sample:
        raise BadInput(f"{path} is empty.")
    # A delimiter at the end of every row but the header makes the rows wider than it.
    width = max(len(sample[0]), Counter(map(len, sample)).most_common(1)[0][0])
    limits.check_shape(
        text.count(delimiter) // max(width - 1, 1) - SAMPLED_ROWS if '"' not in text else 0, width, path
    )
    text = _with_sound_quotes(text, delimiter, first_line, path)
    cells = _Parser(delimiter, sample[0], width, first_line, path).parse(text)
    skipped = first_line > 1 and not options.header_line
    return cells.noting(f"skipped the text above line {first_line}") if skipped else cells


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first rows that hold something, each with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), _BLOCK_BYTES))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    starts = (reader.line_num + 1 for _ in itertools.count())
    filled = ((line, row) for line, row in zip(starts, reader, strict=False) if "".join(row).strip())
    return list(itertools.islice(filled, SAMPLED_ROWS))


def _first_line(text: str, delimiter: str) -> int:
    rows = _rows(text, delimiter)
    position = header_position([row for _, row in rows])
    return rows[position][0] if position else 1


def _sniffed_delimiter(text: str) -> str:
    """The one that gives the most rows the same number of cells. Spaces count only if no other does well."""

    def agreement(text: str, delimiter: str) -> float:
        widths = Counter(len(row) for _, row in _rows(text, delimiter))
        return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)

    scores = {option: agreement(text, option) for option in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < 0.5 or best not in text.lstrip().partition("\n")[0]:
        spaces = agreement(_with_single_spaces(text), " ")
        if spaces > max(scores[best], 0.5) and (scores[best] < 0.5 or spaces == 1):
            return " "
    return best


def _with_single_spaces(text: str) -> str:
    return re.sub(rf"({_QUOTED})|^ +| +$| +(?= )", r"\1", text, flags=re.MULTILINE)


def _with_sound_quotes(text: str, delimiter: str, first_line: int, path: Path) -> str:
    """Strips the padding around quoted cells, and refuses a quotation mark that would swallow rows."""
    other = f"[^{re.escape(delimiter)}\n]"
    if '"' not in text or re.fullmatch(rf'(?:[^"]++|(?<!{other}){_QUOTED}(?!{other}))*+', text):
        return text

    def unpadded(cell: re.Match[str]) -> str:
        if cell[1] is None and cell[2] is None:
            line = first_line + text.count("\n", 0, cell.start())
            raise BadInput(f"{path}, line {line}: a quotation mark opens a cell, and none closes it.")
        return cell[1] or cell[2]

    padding = "" if delimiter == " " else " *+"
    quoted_word = f'"[^"{re.escape(delimiter)}\n]*+"'  # as in: "Big" John
    return re.sub(
        rf'(?<!{other}){padding}(?:({_QUOTED}){padding}(?!{other})|({quoted_word})|")', unpadded, text
    )


class _Parser:
    """A row may lack, or add, empty cells at its end. pyarrow hands such rows over, and they are put back."""

    def __init__(self, delimiter: str, header: list[str], width: int, first_line: int, path: Path) -> None:
        self._delimiter, self._width, self._first_line, self._path = delimiter, width, first_line, path
        self._n_header_cells = len(header)
        self._n_named = max(position for position, name in enumerate(header, 1) if name.strip())
        self._uneven: dict[int, list[str]] = {}
        """By their position among all rows."""
        self._fault: tuple[int, int] | None = None

    def parse(self, text: str) -> Cells:
        table = self._table(text)
        columns = [RawColumn.of("", column) for column in table.columns]
        lines = self._first_line + np.arange(len(table))
        cells = Cells(columns, lines, self._delimiter)
        if text.count("\n") > len(table) - (not text.endswith("\n")):
            cells = self._with_true_lines(cells, table)
        if self._fault is not None:
            self._refuse(cells.lines[self._fault[0]], self._fault[1])
        for column in cells.columns[self._n_header_cells :]:
            if (position := pc.index(pc.not_equal(column.texts, ""), True).as_py()) >= 0:
                self._refuse(cells.lines[position], self._width)
        return cells

    def _table(self, text: str) -> Any:
        names, batches, n_rows = list(map(str, range(self._width))), [], 0
        try:
            for batch in pyarrow.csv.open_csv(
                pa.py_buffer(text.encode() + b"\n" * (not text.endswith("\n"))),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=self._set_aside,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                batches.append(batch)
                n_rows += len(batch)
                limits.check_shape(n_rows + len(self._uneven) - SAMPLED_ROWS, self._width, self._path)
        except pa.ArrowInvalid as error:
            raise BadInput(f"{self._path} cannot be read as a table: {error}") from None
        table = pa.Table.from_batches(batches, pa.schema([(name, pa.string()) for name in names]))
        if not self._uneven:
            return table
        put_back = pa.table(list(map(list, zip(*self._uneven.values(), strict=True))), schema=table.schema)
        positions = np.setdiff1d(np.arange(len(table) + len(put_back)), list(self._uneven))
        return pa.concat_tables([table, put_back]).take(np.argsort([*positions, *self._uneven]))

    def _set_aside(self, row: Any) -> str:
        if self._fault is None:
            cells = next(csv.reader(io.StringIO(row.text), delimiter=self._delimiter), [])
            short = len(cells) < self._n_named and "".join(cells).strip()
            if short or "".join(cells[self._n_header_cells :]).strip():
                self._fault = row.number - 1, len(cells)
            self._uneven[row.number - 1] = (cells + [""] * self._width)[: self._width]
        return "skip"

    def _with_true_lines(self, cells: Cells, table: Any) -> Cells:
        """For a file in which quoted cells span lines."""
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        cells = replace(cells, lines=cells.lines + np.cumsum(breaks) - breaks)
        inside = sum(pc.count_substring(column, self._delimiter).to_numpy() for column in table.columns)
        if len(suspects := cells.lines[(breaks > 0) & (inside >= breaks * (self._width - 1))]):
            return cells.noting(
                f"read a quoted cell that spans several lines in {line_list(suspects)}. It looks like rows "
                "of the table: if a quotation mark is out of place there, those rows are lost"
            )
        return cells

    def _refuse(self, line: int, n_cells: int) -> None:
        raise BadInput(
            f"{self._path}, line {line}: {n_cells} cells, but the header has {self._n_header_cells}. If it "
            f"is not divided by {self._delimiter!r}, give --delimiter; for a header further down, "
            "--header-line."
        )
