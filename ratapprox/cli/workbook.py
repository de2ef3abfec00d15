"""A sheet of an .xlsx file as a table."""

from pathlib import Path
from typing import Any

from .._base.errors import InputError, require, warn
from .table import Row, Table


def read_workbook(path: Path, sheet: str | None, decimal: str | None, skip: int) -> Table:
    """Read the named sheet, or else the first. A formula gives the value that was saved with it."""
    book = _load(path, data_only=True)
    sheets = {page.title: page for page in book.worksheets if page.max_row > 1}
    name = sheet or next(iter(sheets), "")
    if name not in sheets:
        raise InputError(f"{path} has no table{f' {sheet!r}' * bool(sheet)}. It has {[*sheets]}.")
    if sheet is None and len(sheets) > 1:
        warn(f"Read the sheet {name!r}. For another of {[*sheets]}, pass --sheet.")
    cells = [[*row] for row in sheets[name].rows]
    # A formula with no saved value reads as empty. Its text gets an error that names its line.
    if empty := [c for row in cells for c in row if c.value is None and c.data_type == "n"]:
        formulas = _load(path, data_only=False)[name]
        for cell in empty:
            if (formula := formulas.cell(cell.row, cell.column).value) is not None:
                cell.value = f"{formula} with no saved value"
    texts = (["" if cell.value is None else str(cell.value) for cell in row] for row in cells)
    return Table.of(path, [Row.of(*pair) for pair in enumerate(texts, 1)][skip:], decimal)


def _load(path: Path, data_only: bool) -> Any:
    openpyxl = require("openpyxl", "cli")
    with path.open("rb") as file:
        try:
            return openpyxl.load_workbook(file, data_only=data_only)
        except Exception as error:  # damage can show in any of its parsers
            raise InputError(f"{path} is damaged, encrypted or no .xlsx file: {error}") from error
