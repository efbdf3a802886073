"""Two columns of a TSV, CSV, JSON Lines or Parquet file."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from dualsl.errors import UserError
from dualsl.readers.lines import check_line, tidy
from dualsl.readers.opening import ending, open_bytes

SEPARATORS = "\t,;|"
MAX_ROW_BYTES = 1_000_000
HEADER_WITHIN = 20  # lines
BLANK = SEPARATORS + " \r\n"
NAME = re.compile(r"\s*(\S+\s+){0,3}\S*[^\s.!?。！？]\s*")  # what a header's cell may look like
HINT = "Name the two to read with --columns (data.files.columns); without a header, give 1 2."

Row = tuple[int, Any, Any]  # its number, and the two cells


@dataclass
class Columns:
    usual: tuple[Sequence[str], Sequence[str]]  # the names that each may have, best first
    chosen: Sequence[str] | None  # by the user: names, or positions from 1
    bare_pairs: bool = False  # two tab-separated columns need no header

    @property
    def positions(self) -> list[int] | None:
        if self.chosen and all(name.isdecimal() and int(name) for name in self.chosen):
            return [int(name) - 1 for name in self.chosen]
        return None

    @property
    def names(self) -> Sequence[Sequence[str]]:
        return (
            [[name] for name in self.chosen] if self.chosen and not self.positions else self.usual
        )

    def find(self, header: Iterable[str]) -> list[int] | None:
        """The two columns' places, if this is their header."""
        cells = [tidy(cell).casefold() for cell in header]
        found = [
            [cells.index(n) for n in map(str.casefold, own) if n in cells] for own in self.names
        ]
        return [places[0] for places in found] if all(found) else None

    def missing(self, place: object, header: Iterable[str]) -> UserError:
        wanted = " and ".join(f"'{name}'" for name in self.chosen or [own[0] for own in self.usual])
        seen = ", ".join(repr(cell[:30]) for cell in islice(header, 10))
        return UserError(f"{place} has no columns {wanted}; it starts with {seen}. {HINT}")


def read_table(path: Path, columns: Columns, limit: int) -> Iterator[tuple[str, str]]:
    """Each row's two cells, of at most `limit` bytes each. Empty rows are skipped."""
    readers = {".jsonl": json_rows, ".ndjson": json_rows, ".json": json_rows}
    found = False
    for number, *cells in (readers | {".parquet": parquet_rows}).get(ending(path), separated_rows)(
        path, columns
    ):
        first, second = (as_text(cell, f"{path}, row {number}", limit) for cell in cells)
        if first or second:
            found = True
            yield first, second
    if not found:
        raise UserError(f"{path} holds no rows of data.")


def as_text(cell: Any, place: str, limit: int) -> str:
    if isinstance(cell, list | dict | bytes):
        raise UserError(f"{place}: a {type(cell).__name__} where text or a number belongs.")
    if isinstance(cell, float) and (cell != cell or cell.is_integer()):
        cell = int(cell) if cell == cell else None
    text = "" if cell is None else str(cell)
    try:
        if len(text.encode()) > limit:
            raise UserError(f"{place}: a cell is longer than the limit of {limit:,} bytes.")
    except UnicodeEncodeError:
        raise UserError(f"{place}: half of an escaped character.") from None
    return tidy(text)


def json_rows(path: Path, columns: Columns) -> Iterator[Row]:
    def records() -> Iterator[tuple[int, dict]]:
        for number, line in enumerate(text_lines(path), 1):
            try:
                if line.strip():
                    yield number, {**json.loads(line)}
            except (ValueError, TypeError, RecursionError):
                raise UserError(
                    f"{path}, line {number}: not a JSON object. Put one on each line."
                ) from None

    return record_rows(path, records(), columns)


def parquet_rows(path: Path, columns: Columns) -> Iterator[Row]:
    import pyarrow.parquet

    with open_bytes(path) as file:
        try:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(4096)
            records = chain.from_iterable(batch.to_pylist() for batch in batches)
            yield from record_rows(path, enumerate(records, 1), columns)
        except pyarrow.ArrowException as error:
            raise UserError(f"{path} cannot be read as Parquet: {error}") from None


def record_rows(path: Path, records: Iterable[tuple[int, dict]], columns: Columns) -> Iterator[Row]:
    for number, record in records:
        for inner in [value for value in record.values() if isinstance(value, dict)]:
            record = inner | record  # Hugging Face nests the languages under `translation`
        record = {name: value for name, value in record.items() if not isinstance(value, dict)}
        values = list(record.values())
        if (found := columns.positions or columns.find(record)) and max(found) < len(values):
            yield number, values[found[0]], values[found[1]]
        elif any(value is not None for value in values):
            raise columns.missing(f"{path}, row {number},", record)


class Layout(NamedTuple):
    separator: str
    start: int  # how many lines come before the data
    places: list[int]  # of the two columns
    width: int


def separated_rows(path: Path, columns: Columns) -> Iterator[Row]:
    numbered = enumerate(text_lines(path))
    head = list(islice(((n, line) for n, line in numbered if line.strip(BLANK)), HEADER_WITHIN))
    if not head:
        return
    separator, number, places, width = layout = find_layout(path, head, columns)
    quoted = separator != "\t" or quotes_cells(path, layout)
    lines = islice(text_lines(path), number, None)
    for line in lines:
        number += 1
        cells = line.rstrip("\r\n").split(separator)
        if quoted and '"' in line:
            reader = csv.reader(chain([line], lines), delimiter=separator, strict=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                raise UserError(f"{path}, line {number}: bad quoting ({error}).") from None
            number += reader.line_num - 1
        if not "".join(cells).strip():
            continue
        if len(cells) <= max(places) or "".join(cells[width:]).strip():
            raise UserError(
                f"{path}, line {number}: {len(cells)} cells, where {width} belong. Save it as CSV,"
                f" with quotes around any cell that holds {separator!r}, a quote or a line break."
            )
        yield number, cells[places[0]], cells[places[1]]


def text_lines(path: Path) -> Iterator[str]:
    with open_bytes(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES + 1), b""), 1):
            yield check_line(line, str(path), number, MAX_ROW_BYTES)


def quotes_cells(path: Path, layout: Layout) -> bool:
    """Whether a spreadsheet or the like wrote this tab-separated file. Corpora leave quotes bare.

    Such a writer puts no quote outside a quoted cell, and quotes its header too or only the cells
    that need it.
    """
    lines = islice(text_lines(path), max(0, layout.start - 1), None)
    header = next(lines)
    always = layout.start > 0 and header.startswith('"')
    cell = (
        '(?:[^"\t\n]*+|"'
        + ("" if always else '(?=[^",\t\n]*+(?:[,\t\n]|""))')
        + '(?:[^"]++|"")*+")'
    )
    record = re.compile(f"{cell}(?:\t{cell})*")
    for line in chain([header], lines):
        if '"' in line:
            parts, quotes = [line], line.count('"')
            while quotes % 2 and len(parts) < 1000 and (more := next(lines, "")):
                parts.append(more)
                quotes += more.count('"')
            whole_rows = parts[1:] and all(part.count("\t") == layout.width - 1 for part in parts)
            if whole_rows or not record.fullmatch("".join(parts).rstrip("\r\n")):
                return False
    return True


def find_layout(path: Path, head: list[tuple[int, str]], columns: Columns) -> Layout:
    """`head` holds the first lines that are not blank, each with how many come before it."""

    def cells(line: str, separator: str) -> list[str]:
        line = " ".join(line.splitlines())[: csv.field_size_limit()]
        if separator == "\t":
            return [cell.strip('"') for cell in line.split("\t")]
        return next(csv.reader([line], delimiter=separator))

    rows = {separator: [cells(line, separator) for _, line in head] for separator in SEPARATORS}
    for index, (number, _) in enumerate(head):
        for separator, own in rows.items():
            if places := columns.find(header := own[index]):
                # A title may hold a comma, but whole rows above this line would be lost.
                above = sum(len(row) == len(header) and all(row) for row in own[:index])
                if above <= (0 if separator == "\t" else 2):
                    return Layout(separator, number + 1, columns.positions or places, len(header))

    # No header: the separator is the one that cuts every line alike.
    cutting = [separator for separator, own in rows.items() if len(own[0]) > 1]
    even = [separator for separator in cutting if len(set(map(len, rows[separator]))) == 1]
    separator = "\t" if "\t" in cutting else (even or cutting or ["\t"])[0]
    first = rows[separator][0]
    if columns.positions and separator != "\t" and even[1:]:
        raise UserError(f"{path}: {even[0]!r} or {even[1]!r} could be the separator. Add a header.")
    if columns.positions and max(columns.positions) < len(first):
        return Layout(separator, 0, columns.positions, len(first))
    bare = columns.bare_pairs and not columns.chosen and separator == "\t" and len(first) == 2
    if bare and not all(map(NAME.fullmatch, first)):
        return Layout(separator, 0, [0, 1], 2)
    raise columns.missing(path, first)
