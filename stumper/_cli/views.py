"""Results in words, for people."""

from collections import defaultdict
from importlib import import_module
from itertools import islice
from types import ModuleType
from typing import Any

from stumper._cli.output import out
from stumper._terminal import job_line

Result = dict[str, Any]
_MOST_PROBLEMS = 40


def of(study: Result) -> ModuleType:
    """The views that differ by kind. Each kind's module has the same functions."""
    return import_module(f"stumper._cli.{study['kind']}_views")


def links(people: list[Result]) -> None:
    for person in people:
        out.print(f"{person['name']}  {person['link']}")


def studies(result: Result) -> None:
    if not result["studies"]:
        out.print("The server is up, and has no studies yet.")
    for study in result["studies"]:
        status(study)
        out.print()


def status(study: Result) -> None:
    out.print(f"{study['name']}: {study['kind']}{', a rehearsal' * study['rehearsal']}", style="bold")
    simulated = f" ({study['simulated_annotators']} simulated)" * bool(study["simulated_annotators"])
    of(study).status(study, f"Annotators: {study['annotators']}{simulated}.")
    jobs(study["model_jobs"])
    if following := study.get("next_round"):
        out.print(following["detail"])
    if (crowd := study["crowd"])["recruiting"]:
        out.print(f"The study link is open. Places taken: {crowd['places_taken']} of {crowd['places']}.")
    if study["jobs_due"]:
        out.print(f"Tasks waiting for a worker: {study['jobs_due']}.")
    for warning in study["warnings"]:
        out.print(warning, style="yellow")


def job(result: Result) -> None:
    out.print(job_line(result))
    for outcome in result["outcomes"]:
        out.print(f"  {outcome['detail']}")


def jobs(results: list[Result]) -> None:
    for each in results:
        # A masked model's run is no job.
        job(each) if "purpose" in each else out.print(
            "The model's run has stopped. `stumper extend` goes on with it."
        )


def closing(result: Result, settings: Result, *, done: bool) -> str:
    what = "every group" if result["stage"] == "all" else f"the {result['stage']} stage"
    return (
        f"{'Closed' if done else 'This would close'} {what} of round {result['round']}.\n"
        f"{of(settings).unfinished(result)}: {result['items_unfinished']}.\n"
        f"Tasks no longer handed out: {result['slots_closed']}.\n"
        f"Tasks in progress, which can still be finished: {result['slots_in_progress']}.\n"
        + (
            "That ends the round. Answers that come later are kept."
            if result["ends_round"]
            else "The round ends once what was written is checked, or when you run this again."
        )
        + f"\n{of(settings).afterwards(settings)}"
    )


def problems(found: list[Result]) -> None:
    """One line for each cause in a file, however many rows have it."""
    rows = defaultdict(list)
    for each in found:
        rows[each.get("file"), each["reason"], each["left_out"]].append(each["row"])
    for (file, reason, left_out), numbers in islice(rows.items(), _MOST_PROBLEMS):
        listed = ", ".join(map(str, numbers[:5])) + f" and {len(numbers) - 5} more" * (len(numbers) > 5)
        where = ", ".join(filter(None, [file, numbers[0] and f"row{'s' * (len(numbers) > 1)} {listed}"]))
        out.print(f"{'Left out' if left_out else 'Note on'} {where or 'the file'}: {reason}")
    if len(rows) > _MOST_PROBLEMS:
        out.print(f"There are {len(rows) - _MOST_PROBLEMS} more causes; --json lists all.")
