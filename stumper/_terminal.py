"""Progress for people, always on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

_SECONDS_BETWEEN_LINES = 10


def plain_console(*, stderr: bool = False) -> Console:
    """Prints users' text as text: no markup, and no line broken inside a link."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def step(console: Console, text: str) -> Iterator[None]:
    if not console.is_terminal:
        console.print(f"{text} ...")
        yield
        return
    started = time.monotonic()
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as spinner:
        spinner.add_task(text)
        yield
    console.print(f"{text}: done in {time.monotonic() - started:.0f} s")


@contextmanager
def progress_bar(console: Console, text: str) -> Iterator[Callable[[int, int], None]]:
    if not console.is_terminal:
        yield _progress_lines(console, text)
        return
    columns = (
        TextColumn(text),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    bar = Progress(*columns, console=console, transient=True)

    def report(done: int, total: int) -> None:
        # It appears with the first count, so that it does not cover what comes before, such as a download.
        if not bar.task_ids:
            bar.add_task(text)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield report
    finally:
        bar.stop()


def _progress_lines(console: Console, text: str) -> Callable[[int, int], None]:
    """For a log file: a line now and then, and none for short work."""
    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            console.print(f"{text}: {done} of {total}")

    return report
