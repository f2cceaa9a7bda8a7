"""Progress for people, always on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.spinner import Spinner
from rich.text import Text

_SECONDS_BETWEEN_LINES = 10
_JOBS = {
    "training": "Training",
    "report": "Evaluation for the report",
    "types": "Question types",
    "training_options": "Training options",
    "attack": "The automatic attack",
    "outside": "Scoring an outside set",
    "dynamics": "Training dynamics",
}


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
        say = _now_and_then(console)
        yield lambda done, total: say(f"{text}: {done} of {total}")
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


def job_line(job: dict[str, Any]) -> str:
    name = _JOBS[job["purpose"]]
    if job["round"]:
        name += (
            f" on round {job['round']}" if job["purpose"] == "training" else f", up to round {job['round']}"
        )
    state = {"waiting": "waiting for a worker"}.get(job["state"], job["state"])
    if job["state"] == "running" and (now := job["progress"]):
        state = f"{now['model']}, {now['doing']}" + f", {now['done']} of {now['total']}" * (now["total"] > 1)
    return f"{name}: {state}."


def extension_line(found: dict[str, Any]) -> str:
    if not (now := found["run"]["progress"]):
        return "Fitting the forests."
    doing = {
        "encode": "Encoding the training questions",
        "fit": "Fine-tuning both halves",
        "score": "Scoring",
    }
    return f"{doing[now['step']]}: {now['done']} of {now['total']}."


@contextmanager
def job_progress(
    console: Console, describe: Callable[[dict[str, Any]], str] = job_line
) -> Iterator[Callable[[dict[str, Any]], None]]:
    if not console.is_terminal:
        say = _now_and_then(console)
        yield lambda job: say(describe(job))
        return
    with Live(console=console, transient=True) as line:
        yield lambda job: line.update(Spinner("dots", Text(describe(job))))


def _now_and_then(console: Console) -> Callable[[str], None]:
    """For a log file: a line now and then, and none for short work."""
    last = time.monotonic()

    def say(text: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            console.print(text)

    return say
