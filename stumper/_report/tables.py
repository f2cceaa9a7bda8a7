"""A table of the report, and its CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from stumper._rules.intervals import Estimate

Row = dict[str, Any]
ALL = "all"


@dataclass
class Table:
    # A name that ends in ± holds an estimate, and becomes three columns.
    columns: str
    rows: list[Row] = field(default_factory=list)

    def marked(self, **constants: object) -> "Table":
        return Table(" ".join([self.columns, *constants]), [row | constants for row in self.rows])

    def as_csv(self) -> bytes:
        names = self.columns.split()
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(heading for name in names for heading in _headings(name))
        writer.writerows(
            [cell for name in names for cell in _cells(row[name.rstrip("±")])] for row in self.rows
        )
        return text.getvalue().encode()


def _headings(name: str) -> list[str]:
    return [name[:-1] + end for end in ("", "_low", "_high")] if name.endswith("±") else [name]


def _cells(value: object) -> Iterator[object]:
    for each in value if isinstance(value, Estimate) else [value]:
        if isinstance(each, float):
            yield round(each, 4) + 0.0
        elif isinstance(each, str) and each.startswith(("=", "+", "-", "@", "\t", "\r")):
            # A spreadsheet would run it as a formula.
            yield f"'{each}"
        else:
            yield each
