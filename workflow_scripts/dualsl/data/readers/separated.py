"""CSV and TSV files.

The separator is the one that reveals the header. `csv.Sniffer` cannot take its place: it cuts
tab-separated sentences at their commas, takes apostrophes for quotes, and fails below a title.
"""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from dualsl.data.readers.column_choice import (
    HEAD_ROWS,
    Columns,
    Layout,
    Row,
    Selection,
    find_layout,
)
from dualsl.data.readers.lines import raw_lines
from dualsl.errors import UserError

SEPARATORS = "\t,;|"
BLANK = SEPARATORS + " \r\n"
MAX_ROW_BYTES = 1_000_000
LINES_A_CELL = 10  # of a header
OPENS_CELL = re.compile('(^|[,;|])"')
ALL_QUOTED = re.compile(r'".*"\t".*"')


def read_separated(path: Path, columns: Columns) -> Selection:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    numbered = whole_records(enumerate(raw_lines(path, MAX_ROW_BYTES)))
    head = dict(islice(((n, line) for n, line in numbered if line.strip(BLANK)), HEAD_ROWS))
    if not head:
        return Selection([], iter([]))
    if next(iter(head.values())).lstrip().startswith(("<?xml", "<tmx")):
        raise UserError(
            f"{path} is XML, as TMX is, and not a table. Export it as two text files with a"
            " sentence on each line, or as a workbook or 'CSV UTF-8'."
        )
    grids = {
        separator: {number: rough_cells(line, separator) for number, line in head.items()}
        for separator in SEPARATORS
    }
    layout = find_layout(str(path), grids, columns)
    return Selection(layout.names, separated_rows(path, layout))


def whole_records(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A line of CSV whose quoted cell goes on is joined with the next, and takes its number."""
    for number, line in lines:
        if "\t" not in line and OPENS_CELL.search(line):
            for _ in range(LINES_A_CELL):
                if line.count('"') % 2 == 0 or not (following := next(lines, None)):
                    break
                number, line = following[0], line + following[1]
        yield number, line


def rough_cells(line: str, separator: str) -> list[str]:
    """Enough to find the header."""
    line = " ".join(line.splitlines())[: csv.field_size_limit()]
    if separator == "\t":
        return [cell.strip('"') for cell in line.split("\t")]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def separated_rows(path: Path, layout: Layout) -> Iterator[Row]:
    separator, number, width = layout.separator, layout.start, len(layout.header)
    first, second = layout.places
    quoted = separator != "\t" or quotes_cells(path, layout)
    lines = raw_lines(path, MAX_ROW_BYTES)
    above = list(islice(lines, number))
    padded = bool(above) and f"{separator} " in above[-1]  # as in `text, label`
    for line in lines:
        number += 1
        if quoted and '"' in line:
            reader = csv.reader(
                chain([line], lines), delimiter=separator, skipinitialspace=padded, strict=True
            )
            try:
                cells = next(reader)
            except csv.Error as error:
                raise UserError(f"{path}, line {number}: bad quoting ({error}).") from None
            number += reader.line_num - 1
        else:
            cells = line.rstrip("\r\n").split(separator)
        if len(cells) == width or (len(cells) > max(first, second) and is_blank(cells[width:])):
            yield number, cells[first], cells[second]
        elif not is_blank(cells):
            raise UserError(
                f"{path}, line {number}: {len(cells)} cells, where {width} belong. Save it as CSV,"
                f" with quotes around any cell that holds {separator!r}, a quote or a line break."
            )


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def quotes_cells(path: Path, layout: Layout) -> bool:
    """Whether a spreadsheet or the like wrote this tab-separated file. Corpora leave quotes bare.

    Such a writer puts no quote outside a quoted cell, and quotes its header too or only the cells
    that need it.
    """
    lines = islice(raw_lines(path, MAX_ROW_BYTES), max(0, layout.start - 1), None)
    header = next(lines)
    if layout.start and header.startswith('"'):
        return True
    first = list(islice(raw_lines(path, MAX_ROW_BYTES), HEAD_ROWS))
    if (
        not layout.start
        and first[2:]
        and all(ALL_QUOTED.fullmatch(line.rstrip()) for line in first)
    ):
        return True
    cell = '(?:[^"\t\n]*+|"(?=[^",\t\n]*+(?:[,\t\n]|""))(?:[^"]++|"")*+")'
    record = re.compile(f"{cell}(?:\t{cell})*")
    for line in chain([header], lines):
        if '"' in line:
            parts, quotes = [line], line.count('"')
            while quotes % 2 and len(parts) < 1000 and (more := next(lines, "")):
                parts.append(more)
                quotes += more.count('"')
            whole_rows = parts[1:] and all(
                part.count("\t") == len(layout.header) - 1 for part in parts
            )
            if whole_rows or not record.fullmatch("".join(parts).rstrip("\r\n")):
                return False
    return True
