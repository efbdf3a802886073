"""Two columns of a TSV, CSV, JSON Lines or Parquet file."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from dualsl.errors import UserError
from dualsl.readers.lines import check_line, tidy
from dualsl.readers.opening import ending, open_bytes

SEPARATORS = "\t,;|"
MAX_ROW_BYTES = 1_000_000
HEADER_WITHIN = 20  # lines
QUOTED = re.compile(r'"((?:[^"]|"")*)"')
NAME = re.compile(r"[^\W\d][\w ()-]{0,29}")  # what a header's cell looks like
HINT = "Name the two to read with --columns (data.files.columns); without a header, give 1 2."

Row = tuple[int, Any, Any]  # its number, and the two cells


@dataclass
class Columns:
    """For each of the two, the names that it may have, best first, or its position from 1."""

    names: tuple[Sequence[str], Sequence[str]]
    chosen: bool  # by the user, so nothing else will do

    @classmethod
    def of(cls, chosen: Sequence[str] | None, *usual: Sequence[str]) -> "Columns":
        first, second = [[name] for name in chosen] if chosen else usual
        return cls((first, second), bool(chosen))

    @property
    def positions(self) -> list[int] | None:
        given = [names[0] for names in self.names]
        if self.chosen and all(name.isdecimal() and int(name) for name in given):
            return [int(name) - 1 for name in given]
        return None

    def find(self, header: Iterable[str]) -> list[int] | None:
        cells = [tidy(cell).casefold() for cell in header]
        found = [
            [cells.index(n.casefold()) for n in own if n.casefold() in cells] for own in self.names
        ]
        return [places[0] for places in found] if all(found) else None

    def missing(self, path: Path, header: Iterable[str]) -> UserError:
        wanted = " and ".join(f"'{names[0]}'" for names in self.names)
        seen = ", ".join(repr(cell[:30]) for cell in islice(header, 10))
        return UserError(f"{path} has no columns {wanted}; it starts with {seen}. {HINT}")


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
        with open_bytes(path) as file:
            for number, line in enumerate(text_lines(path, file), 1):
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
        if found := columns.find(record):
            values = list(record.values())
            yield number, values[found[0]], values[found[1]]
        elif any(value is not None for value in record.values()):
            raise columns.missing(Path(f"{path}, row {number},"), record)


def separated_rows(path: Path, columns: Columns) -> Iterator[Row]:
    with open_bytes(path) as file:
        lines = text_lines(path, file)
        blanks = 0
        head: list[str] = []
        for line in lines:
            if line.strip(SEPARATORS + " \r\n"):
                head = [line, *islice(lines, HEADER_WITHIN)]
                break
            blanks += 1
        if not head:
            return
        separator, start, places, width = find_layout(path, head, columns)
        all_quoted = all(
            QUOTED.fullmatch(cell) for cell in head[max(start - 1, 0)].strip().split("\t")
        )
        number, rest = blanks + start, chain(head[start:], lines)
        for line in rest:
            number += 1
            cells = line.rstrip("\r\n").split(separator)
            # Tab-separated text rarely escapes its quotes, so there they count only if they must.
            if '"' in line and (separator != "\t" or len(cells) != width):
                reader = csv.reader(chain([line], rest), delimiter=separator, strict=True)
                try:
                    cells = next(reader)
                except csv.Error as error:
                    raise UserError(f"{path}, line {number}: bad quoting ({error}).") from None
                number += reader.line_num - 1
            elif '"' in line:
                cells = [unquote(cell) if all_quoted or '""' in cell else cell for cell in cells]
            if not "".join(cells).strip():
                continue
            if len(cells) <= max(places) or "".join(cells[width:]).strip():
                raise UserError(
                    f"{path}, line {number}: {len(cells)} cells, where {width} belong."
                    f" Quote any cell that holds {separator!r} or a line break."
                )
            yield number, cells[places[0]], cells[places[1]]


def text_lines(path: Path, file: IO[bytes]) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES + 1), b""), 1):
        yield check_line(line, str(path), number, MAX_ROW_BYTES)


def unquote(cell: str) -> str:
    return match[1].replace('""', '"') if (match := QUOTED.fullmatch(cell)) else cell


def find_layout(path: Path, head: list[str], columns: Columns) -> tuple[str, int, list[int], int]:
    """The separator, the first line of data, the two columns' places, and the cells in a row."""

    def cells(line: str, separator: str) -> list[str]:
        line = " ".join(line.splitlines())[: csv.field_size_limit()]
        found = (
            line.split("\t") if separator == "\t" else next(csv.reader([line], delimiter=separator))
        )
        return [unquote(cell) for cell in found]

    for number, line in enumerate(head if not columns.positions else []):
        for separator in SEPARATORS:
            if places := columns.find(header := cells(line, separator)):
                return separator, number + 1, places, len(header)

    # No header: the separator is the one that cuts every line alike.
    for separator in SEPARATORS:
        widths = {len(cells(line, separator)) for line in head if line.strip(SEPARATORS + " \r\n")}
        first = cells(head[0], separator)
        if len(first) > 1 and (len(widths) == 1 or separator == "\t"):
            if columns.positions and max(columns.positions) < len(first):
                return separator, 0, columns.positions, len(first)
            # Names that are not ours could be a header or a short example.
            if not columns.chosen and len(first) == 2 and not all(map(NAME.fullmatch, first)):
                return separator, 0, [0, 1], 2
            raise columns.missing(path, first)
    raise columns.missing(path, [head[0].strip()])
