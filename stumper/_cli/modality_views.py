"""A modality study's results in words."""

from stumper._cli.output import out, table
from stumper._cli.views import Result, problems
from stumper._terminal import extension_line

_MOST_CAUSES = 6


def added(result: Result) -> None:
    problems(result["problems"])
    for each in result["tables"]:
        out.print(f"Read {_some(each['rows'], 'question')} from {each['file']}.")
    out.print(
        f"Questions added: {result['added']}. Changed: {result['changed']}. "
        f"Already there: {result['duplicates']}. Rows left out: {result['left_out']}."
    )
    out.print(_sample(result))
    clips = result["clips"]
    out.print(f"The sample has {_some(clips['needed'], 'clip')}, and files were sent for {clips['sent']}.")
    if without := clips["without_files"]:
        out.print(
            f"The study has no file for {len(without)} of them, such as {', '.join(without[:3])}. "
            "Run `stumper add` with files that are named exactly so, but for the suffix."
        )
    for warning in result["warnings"]:
        out.print(warning, style="yellow")


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def nothing_added(result: Result) -> str:
    return "" if result["questions"] else "no usable question was found; add a table of questions"


def _sample(study: Result) -> str:
    sample = study["sample"]
    return (
        f"The study has {_some(study['questions'], 'question')}. Sampled: {sample['random']} at random"
        + f", and {sample['ood']} out of distribution" * bool(sample["ood"])
        + f", and {sample['sensitive']} as sensitive" * bool(sample["sensitive"])
        + "."
        + f" With no gold answer: {study['without_gold']}." * bool(study["without_gold"])
        + f" Added after the first invitation, and so never drawn at random: {study['too_late']}."
        * bool(study["too_late"])
    )


def status(study: Result, annotators: str) -> None:
    out.print(f"{_sample(study)} {annotators}")
    if not study["questions"]:
        out.print("Start with `stumper add`.")
    if study["cuts_due"]:
        out.print(f"Questions waiting for a worker to cut their media: {study['cuts_due']}.")
    if study["rounds"]:
        groups(study)
        out.print(
            f"Random questions solved by a single modality: {study['solved_alone']}. "
            f"By none: {study['unsolved_alone']}. "
            f"Without a label in every modality: {study['unknown_alone']}."
        )
    thresholds(study)
    for each in study["absent"][:_MOST_CAUSES]:
        out.print(
            f"No {each['modality']} for {_some(each['questions'], 'question')}, such as on "
            f"{', '.join(each['clips'])}: {each['reason']}."
        )
    if len(study["absent"]) > _MOST_CAUSES:
        out.print("Media are missing for further causes, which --json lists.")
    _extension(study)


def groups(study: Result) -> None:
    last = study["rounds"][-1]
    out.print(f"Round {last['number']}, {'finished' if last['finished'] else 'running'}")
    columns = ("name", "people", "votes", "seen_before", "solvable", "unsolvable", "pending", "filtered")
    table(
        ["Group", *(name.replace("_", "\n").capitalize() for name in columns[1:])],
        [[group[name] for name in columns] for group in study["groups"]],
    )


def thresholds(study: Result) -> None:
    for each in study["thresholds"]:
        out.print(
            f"Solvable means {each['correct']} of {each['votes']} right for "
            f"{_some(each['questions'], 'question')} with {each['options']} options. "
            f"Guessing reaches that {each['chance']:.1%} of the time."
        )


def _extension(found: Result) -> None:
    run, forests, reviews = found["run"], found["forests"], found["reviews"]
    if run and run["state"] == "running":
        out.print(f"The model is running. {extension_line(found)}")
    elif run and run["version"]:
        trained = f", fine-tuned in two halves on {run['trained_on']} questions," * bool(run["trained_on"])
        out.print(
            f"The model {run['version']}{trained} has scored {run['scored']} of {run['questions']} questions."
        )
    if run and run["in_use"] and run["state"] != "done":
        out.print(f"The scores in use are those of {run['in_use']}.")
    if forests and forests["version"]:
        out.print(f"The forests for {', '.join(forests['modalities'])} are {forests['version']}.")
    for name, reason in forests["not_yet"].items() if forests else ():
        out.print(f"No forest for {name} yet: {reason}.")
    if forests and forests["refit_due"]:
        out.print("A worker is about to fit the forests to the latest labels.")
    if any(reviews.values()):
        out.print(f"Reviews done: {reviews['done']}. Waiting: {reviews['open'] + reviews['preparing']}.")


def extended(result: Result) -> None:
    problems(result["problems"])
    uploaded = result["run"]["model"] == "uploaded"
    if without := result["clips"]["without_files"]:
        lack = "cannot go to the crowd or to review" if uploaded else "are not scored"
        out.print(
            f"The study has no file for {_some(len(without), 'clip')}, such as {', '.join(without[:3])}, "
            f"whose questions {lack}. Run `stumper extend` with the folder that holds them.",
            style="yellow",
        )
    _extension(result)
    if uploaded:
        out.print("These uploaded scores stay until another upload, or `stumper extend --afresh`.")
    if result["run"]["state"] != "stopped":
        out.print("The sensitive sample is further work for the crowd, which `stumper status` shows.")


def reviews_opened(result: Result) -> None:
    _extension(result)
    out.print(result["forests"]["failure"] or "`stumper invite STUDY --role review` makes a reviewer's link.")


def unfinished(result: Result) -> str:
    return "Ballots that are still open, and get no label unless they are decided"


def afterwards(settings: Result) -> str:
    return (
        f"If over {settings['escalate_above']:g}% of questions are unsolved, pairs or triples follow; "
        "`escalate_above: 100` stops that."
    )


def suspects(found: list[Result]) -> None:
    for each in found:
        instance(each)
        out.print()
    out.print(
        "For each, run `stumper correct STUDY ID LETTER` or `stumper drop STUDY ID`."
        if found
        else "No gold answer is suspect."
    )


def instance(found: Result) -> None:
    span = f"{found['start']:g} s to " + ("its end" if found["end"] is None else f"{found['end']:g} s")
    out.print(f"{found['id']} ({found['clip']}, {span}): {found['question']}", style="bold")
    labels = found["labels"]
    rows = [
        [chr(ord("A") + at), "gold" * (at == found["answer"]), text]
        + [each["votes_by_option"][at] for each in labels.values()]
        for at, text in enumerate(found["options"])
    ]
    words = {True: "solvable", False: "unsolvable", None: "pending"}
    outcomes = [each["filtered"] or words[each["solvable"]] for each in labels.values()]
    table(["", "", "Option", *labels], [*rows, ["", "", "", *outcomes]])
    if "outcome" in found:
        out.print(f"The question is {found['outcome']}.")


def export(result: Result) -> None:
    out.print(
        f"Exported to {result['out']}{'' if result['finished'] else ', from a study that is not finished'}. "
        f"Questions: {result['instances']}. Votes: {result['votes']}. Labels: {result['crowd_labels']}. "
        f"With no label: {result['unlabelled']}."
    )


def simulated(result: Result) -> None:
    out.print(f"Simulated annotators: {result['annotators']}. Answers given: {result['answers']}.")
    out.print("The study is finished." if result["finished"] else "It is not finished: see `stumper status`.")


def report(result: Result) -> None:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    table(
        ["Solvable by", "Estimate", "95% interval", "Plain count"],
        [
            (
                name,
                percent(each["estimate"]),
                "-" if each["low"] is None else f"{each['low']:.1%} to {each['high']:.1%}",
                percent(each["plain_count"]),
            )
            for name, each in (*result["shares"].items(), ("no single one", result["unsolved"]))
        ],
    )
    for notice in result["notices"]:
        out.print(notice, style="yellow")
    out.print(f"Wrote {result['report']}, with labels.csv and multimodal.csv beside it.")
