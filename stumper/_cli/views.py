"""Results in words, for people."""

from typing import Any

from stumper._cli.output import out, table

Result = dict[str, Any]


def added(result: Result) -> None:
    for problem in result["unreadable"]:
        out.print(f"Left out {problem['file']}: {problem['reason']}")
    out.print(
        f"Added: {result['added']}. Duplicates: {result['duplicates']}. "
        f"Unreadable: {len(result['unreadable'])}."
    )


def links(people: list[Result]) -> None:
    for person in people:
        out.print(f"{person['name']}  {person['link']}")


def annotators(people: list[Result]) -> None:
    table(
        ["Name", "Pseudonym", "Role", "Tasks done", "Link"],
        [
            (
                person["name"],
                person["pseudonym"],
                person["role"] or "any",
                person["tasks_done"],
                "revoked" if person["revoked"] else "active",
            )
            for person in people
        ],
    )


def studies(result: Result) -> None:
    if not result["studies"]:
        out.print("The server is up, and has no studies yet.")
    for study in result["studies"]:
        status(study)
        out.print()


def status(study: Result) -> None:
    out.print(f"{study['name']}: {study['kind']}{', a rehearsal' * study['rehearsal']}", style="bold")
    waiting = f" ({study['images_waiting']} waiting for the next round)" * bool(study["images_waiting"])
    simulated = f" ({study['simulated_annotators']} simulated)" * bool(study["simulated_annotators"])
    out.print(f"Images: {study['images']}{waiting}. Annotators: {study['annotators']}{simulated}.")
    if not study["images"]:
        out.print("Start with `stumper add`.")
    for round in study["rounds"]:
        out.print(f"Round {round['number']}, {'finished' if round['finished'] else 'running'}")
        table(
            ["Stage", "Open", "In progress", "Done", "Closed"],
            [
                (name, slots["open"], slots["leased"], slots["done"], slots["closed"])
                for name, slots in round["slots"].items()
            ],
        )
        out.print(
            "Questions: " + ", ".join(f"{count} {name}" for name, count in round["questions"].items()) + "."
        )
    if study["jobs_due"]:
        out.print(f"Tasks waiting for a worker: {study['jobs_due']}.")
    for warning in study["warnings"]:
        out.print(warning, style="yellow")


def closing(result: Result, *, done: bool) -> str:
    unfinished = {
        "write": "Images short of writers, which are not offered again",
        "verify": "Questions short of answers, which are dropped",
    }
    return (
        f"{'Closed' if done else 'This would close'} "
        f"the {result['stage']} stage of round {result['round']}.\n"
        f"{unfinished[result['stage']]}: {result['items_unfinished']}.\n"
        f"Tasks no longer handed out: {result['slots_closed']}.\n"
        f"Tasks in progress, which can still be finished: {result['slots_in_progress']}."
    )


def export(result: Result) -> None:
    out.print(f"Exported to {result['out']}. Images: {result['images']}.")
    for round in result["rounds"]:
        counts = ", ".join(f"{count} {name}" for name, count in round["questions"].items() if count)
        out.print(
            f"Round {round['number']}{'' if round['finished'] else ', still running'}: "
            f"{counts or 'no questions'}."
        )


def simulated(result: Result) -> None:
    out.print(
        f"Simulated annotators: {result['annotators']}. "
        f"Writing tasks done: {result['tasks_written']}. Verifications: {result['tasks_verified']}."
    )
    if result["questions_not_asked"]:
        out.print(f"Not asked, for want of their image or a writing slot: {result['questions_not_asked']}.")
    out.print(
        "The round is finished." if result["finished"] else "The round is not finished: see `stumper status`."
    )


def demo(result: Result) -> None:
    manager = result["manager"]
    out.print(
        f"\nOpen this link to write and verify questions in {result['study']}:\n  {result['link']}",
        style="bold",
    )
    out.print(
        "Your colleagues are simulated. They cannot see, so on your questions they repeat your answer.\n"
        "This terminal shows what becomes of each question once it is verified.\n"
        f"To look on as the manager, open {manager['url']} in a private window:\n"
        f"  {manager['email']}  {manager['password']}\n"
        "Ctrl-C stops everything.\n"
    )
