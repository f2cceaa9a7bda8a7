"""Results go to stdout, and all else to stderr."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rich.console import Console
from rich.table import Column, Table

from stumper._core.formats.problems import ListedProblem

_MOST_PROBLEMS = 40


def plain_console(*, stderr: bool = False) -> Console:
    """Prints users' text as text: no markup, and no line broken inside a link."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


out = plain_console()
err = plain_console(stderr=True)


def table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    # A name that is cut short or folded cannot be copied.
    drawn = Table(
        *(Column(heading, overflow="fold", no_wrap=heading == "Name") for heading in headings), box=None
    )
    for row in rows:
        drawn.add_row(*map(str, row))
    out.print(drawn)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def problems(listed: list[ListedProblem]) -> None:
    for sentence in sentences_on(listed):
        out.print(sentence)


def sentences_on(listed: list[ListedProblem]) -> Iterator[str]:
    """One line for each cause in a file, however many rows have it."""
    rows = defaultdict(list)
    for problem in listed:
        rows[problem.get("file"), problem["reason"], problem["left_out"]].append(problem["row"])
    for (file, reason, left_out), numbers in islice(rows.items(), _MOST_PROBLEMS):
        where = ", ".join(filter(None, [file, _rows(numbers) if numbers[0] else ""]))
        yield f"{'Left out' if left_out else 'Note on'} {where or 'the file'}: {reason}"
    if len(rows) > _MOST_PROBLEMS:
        yield f"There are {len(rows) - _MOST_PROBLEMS} more causes; --json lists all."


def _rows(numbers: list[int | None]) -> str:
    first = ", ".join(map(str, numbers[:5]))
    if len(numbers) > 5:
        return f"rows {first} and {len(numbers) - 5} more"
    return f"rows {first}" if len(numbers) > 1 else f"row {first}"
