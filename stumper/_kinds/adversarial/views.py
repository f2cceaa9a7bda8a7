"""An adversarial study's results in words."""

from collections.abc import Mapping
from typing import Any

from stumper._api.questions import ListedQuestion
from stumper._api.remote import RemoteStudy
from stumper._core.rules.money import shown
from stumper._kinds.adversarial.api import AdversarialStatus, ListedVersion
from stumper._kinds.adversarial.results import (
    AdversarialExport,
    AdversarialRehearsed,
    AdversarialReport,
    ImagesAdded,
    JudgedScore,
    Unreadable,
    Uploaded,
)
from stumper._output.console import out, problems, table
from stumper._output.progress import LOADING_MODELS
from stumper._output.served import usage_table

CREATING = LOADING_MODELS
JOB_TITLES = {
    "training": "Training",
    "report": "Evaluation for the report",
    "types": "Question types",
    "training_options": "Training options",
    "attack": "The automatic attack",
    "outside": "Scoring an outside set",
}


def created(study: RemoteStudy) -> None:
    out.print(f"The study {study.name} is ready for `stumper add`.")


def left_out(unreadable: list[Unreadable]) -> None:
    for problem in unreadable:
        out.print(f"Left out {problem['file']}: {problem['reason']}")


def base_added(result: Uploaded) -> None:
    left_out(result["unreadable"])
    out.print(
        f"Questions added: {result['added']}. Already there: {result['duplicates']}. "
        f"Images left out, with their questions: {len(result['unreadable'])}."
    )


def added(result: ImagesAdded) -> None:
    left_out(result["unreadable"])
    for copy in result["copies"]:
        original = copy["copy_of"] or "an image of the base data"
        if copy["same_split"]:
            out.print(f"{copy['file']} looks like a copy of {original}, and is kept in the same split.")
        else:
            out.print(
                f"{copy['file']} looks like a copy of {original}. Both have been worked on, so they stay in "
                "different splits.",
                style="yellow",
            )
    out.print(
        f"Added: {result['added']}. Duplicates: {result['duplicates']}. "
        f"Unreadable: {len(result['unreadable'])}."
    )
    problems(result["problems"])
    if result["described"]:
        out.print(f"Images whose credits or other columns were read: {result['described']}.")


def question(shown: ListedQuestion) -> None:
    label = f", with the label {shown['label']}" if shown["label"] else ""
    out.print(f"{shown['id']}: {shown['question']}", style="bold")
    out.print(f"It is {shown['status']}{label}.")


def nothing_added(result: Uploaded) -> str:
    is_any = result["added"] or result["duplicates"] or result.get("described")
    return "" if is_any else "no readable image was found"


def _slots(by_stage: dict[str, dict[str, int]]) -> None:
    table(
        ["Stage", "Open", "In progress", "Done", "Closed"],
        [
            (name, slots["open"], slots["leased"], slots["done"], slots["closed"])
            for name, slots in by_stage.items()
        ],
    )


def status(study: AdversarialStatus, annotators: str) -> None:
    waiting = f" ({study['images_waiting']} waiting for the next round)" if study["images_waiting"] else ""
    out.print(f"Images: {study['images']}{waiting}. {annotators}")
    if study["base_questions"]:
        out.print(f"Base data: {study['base_questions']} questions.")
    for round in study["rounds"]:
        out.print(f"Round {round['number']}, {'finished' if round['finished'] else 'running'}")
        _slots(round["slots"])
        out.print(
            "Questions: " + ", ".join(f"{count} {name}" for name, count in round["questions"].items()) + "."
        )
    if experiments := {
        name: slots for name, slots in study["experiment_slots"].items() if any(slots.values())
    }:
        out.print("Experiments")
        _slots(experiments)
    out.print(
        "Live: "
        + ", ".join(f"version {version['number']} ({version['name']})" for version in study["live_versions"])
    )
    if study["served_models"]:
        _served_models(study)
    if study["next_round"]:
        out.print(study["next_round"]["detail"])


def _served_models(study: AdversarialStatus) -> None:
    usage_table(study["served_models"], currency := study["currency"])
    if (cost := study["model_cost"]) is not None:
        limit = "" if (most := study["max_model_cost"]) is None else f", of at most {shown(most, currency)}"
        out.print(f"Served models have cost {shown(cost, currency)}{limit}.")


def versions(results: list[ListedVersion]) -> None:
    def row(version: ListedVersion) -> list[object]:
        state = "live" if version["live"] else "rejected" if version["objection"] else ""
        if not version["manifest"]:
            return [version["number"], state, version["name"]]
        scores, last = version["manifest"]["scores"], version["through_round"]
        return [
            *(version["number"], state, version["name"]),
            last if version["whole_round"] else f"part of {last}",
            f"{scores['old_validation']:.1f} to {scores['validation']:.1f}",
            f"{scores['forgotten']} of {scores['known']}",
        ]

    table(["", "State", "Version", "Round", "Validation", "Forgot"], map(row, results))
    for result in results:
        if result["objection"]:
            out.print(f"Version {result['number']} was rejected, since {result['objection']}.")


def report(result: AdversarialReport) -> None:
    out.print(f"Wrote {result['report']}, with its tables, plots and methods beside it.")
    if (work := result["job"]) and work["state"] in ("waiting", "running"):
        out.print(
            "Figures that are still being worked out show as dashes. Run this again once `status` says done."
        )
    for outcome in work["outcomes"] if work else []:
        if outcome["outcome"] != "failed":
            out.print(outcome["detail"])


def judged(result: JudgedScore) -> None:
    share = "none" if result["accuracy"] is None else f"{result['accuracy']:.2f}%"
    out.print(f"Model-labelled: {result['judge']} accepts {share} of {result['questions']} answers.")
    if result["undecided"]:
        out.print(f"Answers on which it gave no verdict: {result['undecided']}.")
    if result["agreement"] is None:
        out.print("Its agreement with verifiers is unknown, since these annotations hold no judgments.")
    else:
        out.print(
            f"It agrees with the verifiers on {result['agreement']:.2f}% "
            f"of {result['agreement_answers']} answers."
        )


def left_by_closing(stage: str) -> str:
    if stage == "write":
        return "Images short of writers, of which those never shown wait for the next round"
    return "Questions short of answers, which are dropped"


def after_closing(settings: Mapping[str, Any]) -> str:
    if settings["approve_rounds"]:
        return "The next round waits for `stumper approve`."
    return "The next round then opens by itself on any unused images; `approve_rounds` stops that."


def export(result: AdversarialExport) -> None:
    out.print(f"Exported to {result['out']}. Images: {result['images']}.")
    for round in result["rounds"]:
        counts = ", ".join(f"{count} {name}" for name, count in round["questions"].items() if count)
        out.print(
            f"Round {round['number']}{'' if round['finished'] else ', still running'}: "
            f"{counts or 'no questions'}."
        )


def simulated(result: AdversarialRehearsed) -> None:
    out.print(
        f"Simulated annotators: {result['annotators']}. "
        f"Writing tasks done: {result['tasks_written']}. Verifications: {result['tasks_verified']}."
    )
    if (verdicts := result["verdicts"])["claims"]:
        out.print(
            f"Their claims decided: {verdicts['claims']}. Real stumps among them: {verdicts['real_stumps']}."
        )
        rules = {"Simulated judges": verdicts["judged"], "Spelling alone": verdicts["by_spelling"]}
        table(
            ["Decided by", "Confirmed", "Of those, the model was right"],
            [(name, rule["confirmed"], rule["with_right_model_answer"]) for name, rule in rules.items()],
        )
    if result["questions_not_asked"]:
        out.print(f"Not asked, for want of their image or a writing slot: {result['questions_not_asked']}.")
    out.print(
        "The round is finished." if result["finished"] else "The round is not finished: see `stumper status`."
    )
