"""A multimodal study's results in words."""

from stumper._cli import modality_views
from stumper._cli.output import out, table
from stumper._cli.views import Result


def status(study: Result, annotators: str) -> None:
    out.print(f"Questions to write: {study['to_write']}, on scenes of {study['source']}. {annotators}")
    if study["cuts_due"]:
        out.print(f"Scenes waiting for a worker to cut them: {study['cuts_due']}.")
    for cause, count in study["scenes_passed_over"].items():
        out.print(f"Scenes passed over: {count}, with {cause}.")
    rows = {"For the data set": study["questions"], "To qualify": study["to_qualify"]}
    table(
        ["Questions", "Written", *map(str.capitalize, study["questions"])],
        [(title, sum(counts.values()), *counts.values()) for title, counts in rows.items()],
    )
    if study["rounds"]:
        modality_views.groups(study)
    modality_views.thresholds(study)


def unfinished(result: Result) -> str:
    if result["stage"] == "write":
        return "Scenes that have no question yet"
    return "Ballots that are still open, whose questions stay undecided"


def afterwards(settings: Result) -> str:
    return "To have more written later, change `to_write` and run `stumper create` again."


def export(result: Result) -> None:
    early = "" if result["finished"] else ", from a study that is not finished"
    out.print(
        f"Exported to {result['out']}{early}. "
        f"Kept, in questions.jsonl: {result['questions']}. Kept to qualify: {result['qualifying']}. "
        f"Written in all: {result['written']}. Votes: {result['votes']}."
    )


def simulated(result: Result) -> None:
    out.print(f"Questions written: {result['written']}.")
    modality_views.simulated(result)


def report(result: Result) -> None:
    def percent(found: Result) -> str:
        return (
            "-"
            if found["value"] is None
            else f"{found['value']:.1%} ({found['low']:.1%} to {found['high']:.1%})"
        )

    out.print(f"Yield: {percent(result['yield'])}")
    if result["accuracy"]:
        rows = [
            (title.replace("_", ", ").capitalize(), percent(each))
            for title, each in result["accuracy"].items()
        ]
        table(["Questions", "The model's accuracy, shown all"], rows)
    if result["simulated"]:
        out.print(
            "Simulated annotators took part, so these figures say nothing about people.", style="yellow"
        )
    out.print(f"Wrote {result['report']}, and its tables as CSV beside it.")
