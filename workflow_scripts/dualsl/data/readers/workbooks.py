"""Excel and OpenDocument workbooks. `book.xlsx/Reviews` names one sheet."""

from itertools import islice
from pathlib import Path
from typing import Any

from dualsl.data.readers.column_choice import (
    HEAD_ROWS,
    Columns,
    Grid,
    Selection,
    find_header,
    find_layout,
)
from dualsl.data.readers.opening import container, ending, open_bytes
from dualsl.errors import UserError, unknown

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def names_sheet(path: Path) -> bool:
    return container(path) != path and ending(path.parent) in ENDINGS


def read_workbook(path: Path, columns: Columns) -> Selection:
    """From the one sheet that has the columns, or that holds anything."""
    sheets = read_sheets(path.parent, path.name) if names_sheet(path) else read_sheets(path)
    heads = {name: head for name, rows in sheets.items() if (head := first_rows(rows))}
    fitting = [name for name, head in heads.items() if find_header({"\t": head}, columns)]
    if not (names := fitting if fitting and not columns.positions else list(heads)):
        return Selection([], iter([]))
    if names[1:]:
        raise UserError(
            f"{path} has several sheets that could be meant: {', '.join(map(repr, names))}."
            f" Name one, as in {path / names[0]}."
        )
    layout = find_layout(f"{path}, sheet '{names[0]}',", {"\t": heads[names[0]]}, columns)
    (first, second), rows = (
        layout.places,
        islice(enumerate(sheets[names[0]], 1), layout.start, None),
    )
    return Selection(layout.names, ((number, row[first], row[second]) for number, row in rows))


def read_sheets(path: Path, wanted: str | None = None) -> dict[str, list[list]]:
    """The cells of the visible sheets, or of the wanted one. Formulas give their saved values."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with open_bytes(path) as file:
            book = CalamineWorkbook.from_filelike(file)
        if wanted and wanted not in book.sheet_names:
            raise UserError(f"{path}: {unknown('sheet', wanted, book.sheet_names)}")
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        ]
        merged = ending(path) != ".ods"  # for which the library has no merged cells
        names = [wanted] if wanted else visible
        return {
            name: cells_of(book.get_sheet_by_name(name, load_merged_cells=merged), merged)
            for name in names
        }
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook: {error}.") from None


def cells_of(sheet: Any, merged: bool) -> list[list]:
    """A cell that is merged down a column, as a label may be, stands for each of its rows."""
    rows: list[list] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (merged and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def first_rows(rows: list[list]) -> Grid:
    texts = enumerate([str(cell) for cell in row] for row in rows)
    return dict(islice(((number, row) for number, row in texts if "".join(row).strip()), HEAD_ROWS))
