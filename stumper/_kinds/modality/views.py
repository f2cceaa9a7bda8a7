"""A modality study's results in words."""

from collections.abc import Mapping
from typing import Any

from stumper._api.remote import RemoteStudy
from stumper._kinds.clips import views as clip_views
from stumper._kinds.clips.results import FirstQuestion
from stumper._kinds.modality.api import (
    Absence,
    ExtensionStatus,
    ModalityStatus,
    SampledQuestion,
    SampleSummary,
)
from stumper._kinds.modality.results import DataSetAdded, Extended, MapReport, ModalityExport
from stumper._output.console import counted, out, problems, table
from stumper._output.served import usage_table

CREATING = "Creating the study"
JOB_TITLES = {"dynamics": "Training dynamics"}
_STEPS = {"encode": "Encoding the training questions", "fit": "Fine-tuning both halves", "score": "Scoring"}
_MOST_CAUSES = 6
simulated = clip_views.simulated


def created(study: RemoteStudy) -> None:
    out.print(f"The study {study.name} is ready for `stumper add`.")


def added(result: DataSetAdded) -> None:
    problems(result["problems"])
    for path in result["tables"]:
        out.print(f"Read {counted(path['rows'], 'question')} from {path['file']}.")
    if result["first"]:
        first_question(result["first"])
    out.print(
        f"Questions added: {result['added']}. Changed: {result['changed']}. "
        f"Already there: {result['duplicates']}. Rows left out: {result['left_out']}."
    )
    if result["described"]:
        out.print(f"Clips whose credits or other columns were read: {result['described']}.")
    out.print(_sample(result))
    clips = result["clips"]
    out.print(f"The sample has {counted(clips['needed'], 'clip')}, and files were sent for {clips['sent']}.")
    if without := clips["without_files"]:
        out.print(
            f"The study has no file for {len(without)} of them, such as {', '.join(without[:3])}. "
            "Run `stumper add` with files that are named exactly so, but for the suffix, or say with "
            "--media how they are named."
        )
    for warning in result["warnings"]:
        out.print(warning, style="yellow")


def first_question(first: FirstQuestion) -> None:
    out.print(f"The first question, on the clip {first['clip']}: {first['question']}")
    for place, option in enumerate(first["options"]):
        out.print(f"  - {option}" + ("  (gold)" if place == first["answer"] else ""))


def nothing_added(result: DataSetAdded) -> str:
    return "" if result["questions"] else "no usable question was found; add a table of questions"


def _sample(study: SampleSummary) -> str:
    sample = study["sample"]
    text = f"The study has {counted(study['questions'], 'question')}. Sampled: {sample['random']} at random"
    if sample["ood"]:
        text += f", and {sample['ood']} out of distribution"
    if sample["sensitive"]:
        text += f", and {sample['sensitive']} as sensitive"
    if study["without_gold"]:
        text += f". With no gold answer: {study['without_gold']}"
    if study["too_late"]:
        text += f". Added after the first invitation, and so never drawn at random: {study['too_late']}"
    return f"{text}."


def status(study: ModalityStatus, annotators: str) -> None:
    out.print(f"{_sample(study)} {annotators}")
    if study["cuts_due"]:
        out.print(f"Questions waiting for a worker to cut their media: {study['cuts_due']}.")
    if study["rounds"]:
        clip_views.groups(study)
        out.print(
            f"Random questions solved by a single modality: {study['solved_alone']}. "
            f"By none: {study['unsolved_alone']}. "
            f"Without a label in every modality: {study['unknown_alone']}."
        )
    clip_views.thresholds(study)
    for absence in study["absent"][:_MOST_CAUSES]:
        out.print(absence_sentence(absence))
    if len(study["absent"]) > _MOST_CAUSES:
        out.print("Media are missing for further causes, which --json lists.")
    _extension(study)


def absence_sentence(absence: Absence) -> str:
    return (
        f"No {absence['modality']} for {counted(absence['questions'], 'question')}, such as on "
        f"{', '.join(absence['clips'])}: {absence['reason']}."
    )


def extension_line(status: ExtensionStatus) -> str:
    if status["run"] and (now := status["run"]["progress"]):
        return f"{_STEPS[now['step']]}: {now['done']} of {now['total']}."
    return "Fitting the forests."


def _extension(status: ExtensionStatus) -> None:
    run, forests, reviews = status["run"], status["forests"], status["reviews"]
    if run and run["state"] == "running":
        out.print(f"The model is running. {extension_line(status)}")
    elif run and run["version"]:
        trained = f", fine-tuned in two halves on {run['trained_on']} questions," if run["trained_on"] else ""
        out.print(
            f"The model {run['version']}{trained} has scored {run['scored']} of {run['questions']} questions."
        )
    if run and run["in_use"] and run["state"] != "done":
        out.print(f"The scores in use are those of {run['in_use']}.")
    if status["served_models"]:
        usage_table(status["served_models"], status["currency"])
    if forests and forests["version"]:
        out.print(f"The forests for {', '.join(forests['modalities'])} are {forests['version']}.")
    for name, reason in forests["not_yet"].items() if forests else ():
        out.print(f"No forest for {name} yet: {reason}.")
    if forests and forests["refit_due"]:
        out.print("A worker is about to fit the forests to the latest labels.")
    if any(reviews.values()):
        out.print(f"Reviews done: {reviews['done']}. Waiting: {reviews['open'] + reviews['preparing']}.")


def extended(result: Extended) -> None:
    assert result["run"] is not None
    problems(result["problems"])
    uploaded = result["run"]["model"] == "uploaded"
    if without := result["clips"]["without_files"]:
        lack = "cannot go to the crowd or to review" if uploaded else "are not scored"
        out.print(
            f"The study has no file for {counted(len(without), 'clip')}, such as {', '.join(without[:3])}, "
            f"whose questions {lack}. Run `stumper extend` with the folder that holds them.",
            style="yellow",
        )
    _extension(result)
    if uploaded:
        out.print("These uploaded scores stay until another upload, or `stumper extend --afresh`.")
    if result["run"]["state"] != "stopped":
        out.print("The sensitive sample is further work for the crowd, which `stumper status` shows.")


def reviews_opened(result: ExtensionStatus) -> None:
    _extension(result)
    failure = result["forests"] and result["forests"]["failure"]
    out.print(failure or "`stumper invite STUDY --role review` makes a reviewer's link.")


def left_by_closing(stage: str) -> str:
    return "Ballots that are still open, and get no label unless they are decided"


def after_closing(settings: Mapping[str, Any]) -> str:
    return (
        f"If over {settings['escalate_above']:g}% of questions are unsolved, pairs or triples follow; "
        "`escalate_above: 100` stops that."
    )


def suspects(questions: list[SampledQuestion]) -> None:
    for question in questions:
        clip_views.question(question)
        out.print()
    out.print(
        "For each, run `stumper correct STUDY ID LETTER` or `stumper drop STUDY ID`."
        if questions
        else "No gold answer is suspect."
    )


def export(result: ModalityExport) -> None:
    out.print(
        f"Exported to {result['out']}{'' if result['finished'] else ', from a study that is not finished'}. "
        f"Questions: {result['instances']}. Votes: {result['votes']}. Labels: {result['crowd_labels']}. "
        f"With no label: {result['unlabelled']}."
    )


def report(result: MapReport) -> None:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    table(
        ["Solvable by", "Estimate", "95% interval", "Plain count"],
        [
            (
                name,
                percent(share["estimate"]),
                "-" if share["low"] is None else f"{share['low']:.1%} to {share['high']:.1%}",
                percent(share["plain_count"]),
            )
            for name, share in (*result["shares"].items(), ("no single one", result["unsolved"]))
        ],
    )
    for notice in result["notices"]:
        out.print(notice, style="yellow")
    out.print(f"Wrote {result['report']}, with labels.csv and multimodal.csv beside it.")
