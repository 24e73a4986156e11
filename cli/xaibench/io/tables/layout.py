"""Which rows of a sheet or text file are the header, and which are data."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xaibench.errors import BadInput
from xaibench.io.tables.cells import Cells, flags, line_list, matches
from xaibench.io.tables.numbers import MISSING_NUMBER, looks_like_number
from xaibench.io.tables.options import ReadOptions

SAMPLED_ROWS = 200
_LABEL_COLUMNS = 3
"""A summary line has its label in one of the first columns."""
_TOTAL = (
    r"(grand |sub[- ]?)?total[es]*|sum(me|a)?|zwischensumme|gesamt(ergebnis|summe)?|average|avg\.?|mean|"
    r"mittelwert|durchschnitt|moyenne"
)
_STATISTIC = r"median|count|n|min(imum)?|max(imum)?|std\.? ?(dev\.?)?|sd|standard deviation|anzahl|\d\d%"
_LONGEST_SUMMARY = 12


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is about as full as the data; titles and comments above it are sparser."""
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(counts)[len(counts) // 2] if counts else 0
    for position, (row, count) in enumerate(zip(rows, counts, strict=True)):
        comment = row[0].startswith("#") and count < usual
        if not comment and count >= min(usual, max(2, 0.6 * usual)):
            return position
    return 0


def laid_out(cells: Cells, path: Path, options: ReadOptions) -> Cells:
    """Turn the rows that start with the header into named columns that hold data alone."""
    blank = np.ones(len(cells), bool)
    for column in cells.columns:
        blank &= flags(pc.equal(column.texts, ""))
        if not blank.any():
            break
    cells = cells.without(blank)
    if not len(cells):
        raise BadInput(f"{path} is empty.")
    if options.header:
        cells = _with_header(cells, path, stated=options.header_line is not None)
    else:
        used = [column for column in cells.columns if pc.any(pc.not_equal(column.texts, "")).as_py()]
        last = max(position for position, column in enumerate(cells.columns, 1) if column is used[-1])
        cells = _named(replace(cells, columns=cells.columns[:last]), [f"column_{i + 1}" for i in range(last)])
    return _without_summaries(cells) if len(cells) else cells


def _named(cells: Cells, names: Sequence[str]) -> Cells:
    columns = [
        replace(column, name=name or f"Unnamed: {position}")
        for position, (column, name) in enumerate(zip(cells.columns, names, strict=True))
        if name or pc.any(pc.not_equal(column.texts, "")).as_py()
    ]
    return replace(cells, columns=columns)


def _with_header(cells: Cells, path: Path, stated: bool) -> Cells:
    header, line = cells.row(0), cells.lines[0]
    repeats = np.ones(len(cells), bool)
    for column, name in zip(cells.columns, header, strict=True):
        repeats &= flags(pc.equal(column.texts, name))
        if repeats.sum() == 1:
            break
    sampled = pa.array(np.flatnonzero(~repeats)[:SAMPLED_ROWS])
    sample = [column.texts.take(sampled).to_pylist() for column in cells.columns]
    n_like_data, n_like_names = _evidence(header, sample)
    if n_like_data > n_like_names and not stated:
        advice = (
            f"If the file has no header, add --no-header (header: false in a config); if line {line} is "
            f"one, --header-line {line}"
        )
        if not n_like_names and not _counts_up(header):
            raise BadInput(f"{path}: line {line} looks like data, not like column names. {advice}.")
        cells = cells.noting(f"took line {line} for the header, though it looks like data. {advice}")
    # Where the first row might be data, a row that equals it is data too.
    repeats[1:] &= n_like_names > n_like_data or stated
    note = (
        f"skipped the repeated header in {line_list(cells.lines[repeats][1:])}" if repeats[1:].any() else None
    )
    body = cells.without(repeats, note)
    if _is_second_header(sample):
        second = body.lines[0]
        body = body.without(
            [0], f"skipped line {second} as a second header; --header-line {second} takes the names from it"
        )
    return _named(body, header)


def _holds_numbers(texts: Sequence[str]) -> bool:
    present = [text for text in texts if text.lower() not in MISSING_NUMBER]
    return bool(present) and all(map(looks_like_number, present))


def _evidence(header: Sequence[str], sample: Sequence[Sequence[str]]) -> tuple[int, int]:
    """How many cells of the header look like their column's data, and how many like a name."""
    n_like_data = n_like_names = 0
    for name, texts in zip(header, sample, strict=True):
        if name.lower() in MISSING_NUMBER or not texts:
            continue
        if _holds_numbers(texts[1:] or texts):
            like_data = looks_like_number(name)
        elif len(set(texts)) <= len(texts) / 2:
            like_data = name in texts
        else:
            continue
        n_like_data = n_like_data + like_data
        n_like_names = n_like_names + (not like_data)
    return n_like_data, n_like_names


def _counts_up(header: Sequence[str]) -> bool:
    """Years, wavelengths and pandas' own column numbers are names, though they are numbers."""
    try:
        return all(a < b for a, b in itertools.pairwise(float(name) for name in header if name))
    except ValueError:
        return False


def _is_second_header(sample: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has words, and no number, where all later rows have numbers."""
    firsts = [texts[0] for texts in sample if len(texts) > 3 and _holds_numbers(texts[1:])]
    words = [text for text in firsts if text.lower() not in MISSING_NUMBER]
    # A line of units may have a dash for "no unit", and then nothing else.
    dashes = {texts[0] for texts in sample if texts} - {""}
    has_only_dashes = len(firsts) >= 2 and dashes <= set("-–—")
    is_unlike_the_rest = not any(dashes.intersection(texts[1:]) for texts in sample)
    return (len(words) >= 2 and not any(map(looks_like_number, words))) or (
        has_only_dashes and is_unlike_the_rest
    )


def _without_summaries(cells: Cells) -> Cells:
    """Lines such as Total and Average at the end are skipped. Any further up are pointed out."""
    for position in range(min(len(cells.columns), _LABEL_COLUMNS)):
        labels = cells.columns[position].texts
        tail = labels[-_LONGEST_SUMMARY:]
        totals = matches(tail, rf"(?i)({_TOTAL}):?")
        n = int(np.argmin(np.append((totals | matches(tail, rf"(?i)({_STATISTIC}):?"))[::-1], False)))
        # A word that earlier rows have too is a level of the column.
        while n and pc.any(pc.is_in(labels[:-n], tail[-n:][:1])).as_py() and not _is_subtotal(tail[-n:][:1]):
            n -= 1
        if 0 < n < len(cells) and totals[-n:].any():
            cells = cells.without(slice(-n, None), f"skipped the totals in {line_list(cells.lines[-n:])}")
            labels = labels[:-n]
        distinct = pc.unique(labels.filter(pc.match_substring_regex(labels, "(?i)total|summe")))
        suspects = distinct.filter(
            matches(distinct, r"(?i)(.*\s)?((sub-?)?total|summe|zwischensumme)([\s:].*)?")
        )
        if len(suspects) and (rows := flags(pc.is_in(labels, suspects))).mean() < 0.5:
            if _is_subtotal(suspects):
                cells = cells.without(rows, f"skipped the subtotals in {line_list(cells.lines[rows])}")
            else:
                cells = cells.noting(
                    f"kept {line_list(cells.lines[rows])} as data, though the label {suspects[0].as_py()!r} "
                    "may mark a total; if it does, delete those lines"
                )
    return cells


def _is_subtotal(labels: pa.Array) -> bool:
    return bool(matches(labels, r"(?i)(sub[- ]?total|zwischensumme|grand total):?").all())
