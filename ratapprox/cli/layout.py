"""Text tables as people save them: the delimiter, and which rows are data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from .._base.errors import InputError, warn
from .cells import MISSING, NUMBER
from .table import HEAD, Row, Table, list_lines

MAX_BYTES = 200_000_000
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "space": " ", "pipe": "|"}
# A comment after a row of numbers. A spreadsheet's #N/A is a cell.
REMARK = re.compile(
    r'(?mi)^([ \t]*[-+\u2212.\d](?:[^#"\n]|#n/a)*?(?:[\d.]|#n/a))(?: *#(?!n/a)|\t+# ).*'
)


def _split(text: str, delimiter: str, skip: int) -> list[Row]:
    """Return the rows that are not blank, without their empty last cells."""
    text = text.replace("\t", " ") if delimiter == " " else text
    lines: Iterable[str] = io.StringIO(text)
    lines = (line.strip() + "\n" for line in lines) if delimiter == " " else lines
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"), []
    for cells in reader:
        cells = [*map(str.strip, cells)]
        while cells and not cells[-1]:
            cells.pop()
        if cells and reader.line_num > skip:
            rows.append(Row(reader.line_num, cells))
    return rows


def _find_delimiter(text: str, skip: int) -> str:
    """Return the first delimiter that splits the most rows into two or more numbers."""
    head = "\n".join(text.split("\n", HEAD + skip)[: HEAD + skip])

    def score(delimiter: str) -> tuple[int, int, int]:
        rows = [row for row in _split(head, delimiter, skip) if row.numbers]
        full = [row for row in rows if row.numbers > 1]
        return len(full), sum(row.numbers - len(row.cells) for row in full), len(rows)

    return max(DELIMITERS.values(), key=score)


def read_text(
    path: Path, encoding: str, delimiter: str | None, decimal: str | None, skip: int
) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is above the limit of {MAX_BYTES // 10**6} MB for text. Use .npz."
        )
    text = path.read_text(encoding, errors="replace")
    if "\0" in text:
        raise InputError(
            f"{path} is not {encoding} text. Save it as CSV, or pass --encoding, such as utf-16."
        )
    text = REMARK.sub(r"\1", text) if "#" in text else text
    try:
        delimiter = delimiter or _find_delimiter(text, skip)
        rows = _split(text, delimiter, skip)
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}. Check its quotes.") from error
    return _arrange(path, rows, decimal, delimiter)


def _arrange(path: Path, rows: list[Row], decimal: str | None, delimiter: str) -> Table:
    """Sort the rows into titles, headers and data."""
    counts = Counter(row.numbers for row in rows[:HEAD] if row.numbers and not row.is_comment)
    if not counts:
        raise InputError(
            f"{path} has no rows of numbers. If it is a table, pass --delimiter or --skip."
        )
    usual = counts.most_common(1)[0][0]
    full = next(k for k, row in enumerate(rows) if row.numbers >= usual and not row.is_comment)
    start = max((k + 1 for k, row in enumerate(rows[:full]) if _is_text(row)), default=0)
    if not start and full == 1 and _names_by_numbers(*rows[:2]):
        warn(f"Read line {rows[0].line} as the header.")
        start = 1
    data, comments = list[Row](), list[Row]()
    for row in rows[start:]:
        (comments if row.is_comment else data).append(row)
    width = max(len(row.cells) for row in data)
    above = [_names(row, width) for row in rows[:start]]
    headers = [names for names in above if len(names) >= max(width, min(usual, 2))][-2:]
    if unused := [row.line for row in rows[: start - bool(headers)] + comments]:
        warn(f"Read {list_lines(unused)} as title or comment, not as data.")
    table = Table(path, headers, data, width, decimal, delimiter)
    _check_widths(table, len(above[-1]) if above else 0)
    return table


def _names_by_numbers(first: Row, second: Row) -> bool:
    """Say whether the first row is a header such as T,300,400, or as pandas' ,0,1."""
    name, *rest = first.cells
    word = name.lower() not in MISSING and not NUMBER.fullmatch(name)
    counted = not name and rest == [*map(str, range(len(rest)))]
    return (word or counted) and bool(NUMBER.fullmatch(second.cells[0]))


def _is_text(row: Row) -> bool:
    """Say whether a row above the data is a title or a header, and not data with a gap."""
    words = sum(cell.lower() not in MISSING for cell in row.cells) - row.numbers
    return row.is_comment or words > row.numbers or (words > 0 and not row.numbers)


def _names(row: Row, width: int) -> list[str]:
    first, *rest = row.cells
    return rest if first == "#" and len(row.cells) != width else [first.lstrip("# "), *rest]


def _check_widths(table: Table, named: int) -> None:
    """Refuse rows whose cells cannot be matched with the columns."""
    usual = Counter(len(row.cells) for row in table.rows).most_common(1)[0][0]
    for row in table.rows:
        count = len(row.cells)
        if count == usual and not 1 < named < count:
            continue
        longer = count > max(usual, named) or (table.delimiter == "," and 1 < named < row.numbers)
        if longer or (table.delimiter == " " and 1 < count < usual):
            raise InputError(
                f"{table.path}, line {row.line}: {count} cells, where {named or usual} are "
                "expected. Correct the row, or see --delimiter and --skip. "
                "Decimal commas need quotes or semicolons."
            )
