"""Two columns of a table in any format, as text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dualsl.data.readers import workbooks
from dualsl.data.readers.column_choice import Columns, Selection
from dualsl.data.readers.lines import one_line, utf8_size
from dualsl.data.readers.opening import ending
from dualsl.data.readers.records import read_json_table, read_parquet
from dualsl.data.readers.separated import read_separated
from dualsl.errors import UserError

READERS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json_table),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys(workbooks.ENDINGS, workbooks.read_workbook),
}


def select_columns(path: Path, columns: Columns) -> Selection:
    if workbooks.names_sheet(path):
        return workbooks.read_workbook(path, columns)
    return READERS.get(ending(path), read_separated)(path, columns)


def text_rows(path: Path, selection: Selection, limit: int) -> Iterator[tuple[str, str]]:
    """Each row's two cells, of at most `limit` bytes each. Empty rows are skipped."""
    found = False
    for number, first, second in selection.rows:
        try:
            row = as_text(first, limit), as_text(second, limit)
        except UserError as error:
            raise UserError(f"{path}, row {number}: {error}") from None
        if any(row):
            found = True
            yield row
    if not found:
        raise UserError(f"{path} holds no rows of data.")


def as_text(cell: Any, limit: int) -> str:
    if not isinstance(cell, str):
        if isinstance(cell, list | dict | bytes):
            raise UserError(f"a {type(cell).__name__} where text or a number belongs.")
        if cell is None or cell != cell:  # or NaN
            return ""
        cell = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    if (size := utf8_size(cell)) is None:
        raise UserError("a NUL, or half of an escaped character.")
    if size > limit:
        raise UserError(f"a cell is longer than the limit of {limit:,} bytes.")
    return one_line(cell)
