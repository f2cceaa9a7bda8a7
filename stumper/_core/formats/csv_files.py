import csv
import io
import re
from collections.abc import Iterable


def as_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4) + 0.0
    return as_text(value) if isinstance(value, str) else value


def as_text(cell: str) -> str:
    """Marks what a spreadsheet would run as a formula."""
    is_formula = re.match(r"[=+\-@\t\r]", cell) and not re.fullmatch(r"[+-]\d+(\.\d+)?", cell)
    return f"'{cell}" if is_formula else cell
