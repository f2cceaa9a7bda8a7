"""What the results of any kind of study say, in words. Each kind's `views` module has the rest."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stumper._api.people import Invited
from stumper._api.questions import ListedQuestion
from stumper._api.studies import Closing, JobReport, Status
from stumper._core.rules.money import shown
from stumper._output.console import out, table
from stumper._output.progress import job_line

if TYPE_CHECKING:
    from stumper._kinds.contract import Views


def links(people: list[Invited]) -> None:
    for person in people:
        out.print(f"{person['name']}  {person['link']}")


def status(kind: "Views[Any]", study: Status) -> None:
    rehearsal = ", a rehearsal" if study["rehearsal"] else ""
    state = "" if study["state"] == "running" else f", {study['state']}"
    out.print(f"{study['name']}: {study['kind']}{rehearsal}{state}", style="bold")
    simulated = f" ({study['simulated_annotators']} simulated)" if study["simulated_annotators"] else ""
    kind.status(study, f"Annotators: {study['annotators']}{simulated}.")
    for device in study["model_devices"]:
        out.print(f"Device: {device}")
    for listed in study["model_jobs"]:
        job(kind, listed)
    if (crowd := study["crowd"])["recruiting"]:
        out.print(f"The study link is open. Places taken: {crowd['places_taken']} of {crowd['places']}.")
    if study["jobs_due"]:
        out.print(f"Tasks waiting for a worker: {study['jobs_due']}.")
    for warning in study["warnings"]:
        out.print(warning, style="yellow")
    _progress(study)
    out.print(f"Next: {study['next_step']['detail']}")


def _progress(study: Status) -> None:
    goal, spending = study["goal"], study["spending"]
    said = f"{goal['counts'].capitalize()}: {goal['done']}" + (
        f" of {goal['target']}." if goal["target"] else "."
    )
    if spending["cost"] or spending["budget"] is not None:
        of = "" if spending["budget"] is None else f" of {shown(spending['budget'], spending['currency'])}"
        said += f" People have cost {shown(round(spending['cost'], 2), spending['currency'])}{of}."
    out.print(said)


def questions(listed: list[ListedQuestion], may_be_more: bool) -> None:
    if not listed:
        out.print("There is no such question.")
        return
    rows = [
        (one["id"], one["status"], one["split"] or "", one["question"], one["label"] or "") for one in listed
    ]
    table(["Id", "Status", "Split", "Question", "Label"], rows)
    if may_be_more:
        out.print(f"These are the newest {len(listed)}. --limit lists more.")


def job(kind: "Views[Any]", result: JobReport) -> None:
    out.print(job_line(kind.JOB_TITLES, result))
    for outcome in result["outcomes"]:
        out.print(f"  {outcome['detail']}")


def closing(kind: "Views[Any]", result: Closing, settings: Mapping[str, Any], *, done: bool) -> str:
    what = "every group" if result["stage"] == "all" else f"the {result['stage']} stage"
    return (
        f"{'Closed' if done else 'This would close'} {what} of round {result['round']}.\n"
        f"{kind.left_by_closing(result['stage'])}: {result['items_unfinished']}.\n"
        f"Tasks no longer handed out: {result['slots_closed']}.\n"
        f"Tasks in progress, which can still be finished: {result['slots_in_progress']}.\n"
        + (
            "That ends the round. Answers that come later are kept."
            if result["ends_round"]
            else "The round ends once what was written is checked, or when you run this again."
        )
        + f"\n{kind.after_closing(settings)}"
    )
