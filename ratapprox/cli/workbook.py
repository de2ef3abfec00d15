"""A sheet of an .xlsx file as a table."""

from pathlib import Path

from .._base.errors import InputError, require, warn
from .table import Row, Table


def read_workbook(path: Path, sheet: str | None, decimal: str | None, skip: int) -> Table:
    """Read the named sheet, or else the first. A formula gives the value that was saved with it."""
    openpyxl = require("openpyxl", "cli")
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, data_only=True)
        except Exception as error:  # damage can show in any of its parsers
            raise InputError(f"{path} is damaged, encrypted or no .xlsx file: {error}") from error
    sheets = {page.title: page for page in book.worksheets if page.max_row > 1}
    name = sheet or next(iter(sheets), "")
    if name not in sheets:
        raise InputError(f"{path} has no table{f' {sheet!r}' * bool(sheet)}. It has {[*sheets]}.")
    if sheet is None and len(sheets) > 1:
        warn(f"Read the sheet {name!r}. For another of {[*sheets]}, pass --sheet.")
    rows = [
        Row.of(line, ["" if value is None else str(value) for value in values])
        for line, values in enumerate(sheets[name].values, 1)
    ]
    return Table.of(path, rows[skip:], decimal)
