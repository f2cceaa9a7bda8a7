"""What the model gets right with each set of modalities, and what each modality adds."""

import re
from collections.abc import Iterator

import numpy as np

from stumper._kinds.clips.rules.giveaways import SURENESS
from stumper._kinds.clips.rules.masks import Flags, correctness, gold_probability, masks_of, name_of, shapley
from stumper._kinds.clips.rules.shares import mean, wilson
from stumper._kinds.modality.map.extension import Extension
from stumper._kinds.modality.map.shares import by_modality
from stumper._output.report.tables import ReportTable

WHO = '"who" questions'


def asks_who(extension: Extension) -> Flags:
    texts = (str(question.details.get("question", "")) for question in extension.evidence.outputs.questions)
    return np.array([bool(re.match(r"\W*who(m|se)?\b", text, re.IGNORECASE)) for text in texts], bool)


def who(extension: Extension) -> ReportTable:
    among = asks_who(extension)
    table = by_modality(extension, among)
    if not among.any():
        table.rows = []
    return table


def accuracy(extension: Extension) -> ReportTable:
    """Forests label by the model's own outputs, so their subsets flatter it. The crowd's do not."""
    evidence, rows = extension.evidence, []
    outputs = evidence.outputs
    right = correctness(*outputs.of(outputs.scored))
    crowd = np.all([evidence.random_seed(evidence.alone(name)) for name in extension.modalities], axis=0)
    subsets = [("all", "", evidence.in_population), (WHO, "", evidence.in_population & asks_who(extension))]
    subsets += [("outside the population", "", ~evidence.in_population)]
    for labels, known in (("crowd", crowd), ("all", extension.complete & evidence.in_population)):
        subsets += [(title, labels, known & chosen) for title, chosen in _by_labels(extension)]
    for title, labels, chosen in subsets:
        if len(own := right[chosen[outputs.scored]]):
            rows += [
                {
                    "questions": title,
                    "labels": labels,
                    "count": len(own),
                    "shown": name_of(mask),
                    "accuracy": wilson(own[:, at]),
                }
                for at, mask in enumerate(masks_of(outputs.modalities))
            ]
    return ReportTable("questions labels count shown accuracy±", rows)


def _by_labels(extension: Extension) -> Iterator[tuple[str, Flags]]:
    solvable = extension.solvable
    solvers = np.sum(list(solvable.values()), axis=0)
    for name in solvable:
        yield f"solvable by {name}", solvable[name]
    for name in solvable if len(solvable) > 1 else ():
        yield f"by {name} only", solvable[name] & (solvers == 1)
    for name in solvable if len(solvable) > 2 else ():
        others = " or ".join(labels for labels in solvable if labels != name)
        yield f"by {others} only", ~solvable[name] & (solvers > 0)
    yield "by no single modality", solvers == 0


def against_people(extension: Extension) -> ReportTable:
    """Whether people solve what the model is sure and right on, each with the same one modality or none."""
    evidence, rows = extension.evidence, []
    outputs = evidence.outputs
    for at, mask in enumerate(masks_of(outputs.modalities)):
        if len(mask) > 1 or mask not in evidence.labels:
            continue
        labels = evidence.labels[mask]
        both = np.all(
            [evidence.random_seed(labels), outputs.scored, *(outputs.has[name] for name in mask)], axis=0
        )
        if both.any():
            is_sure = gold_probability(*outputs.of(both))[:, at] >= SURENESS[0] - 1e-6
            rows += [
                {
                    "shown": name_of(mask),
                    "model": title,
                    "questions": int(chosen.sum()),
                    "people_solve": wilson(labels.solvable[both][chosen]),
                }
                for title, chosen in (("solves", is_sure), ("does not solve", ~is_sure))
            ]
    return ReportTable("shown model questions people_solve±", rows)


def contributions(extension: Extension) -> ReportTable:
    evidence = extension.evidence
    outputs = evidence.outputs.of(evidence.outputs.scored & evidence.in_population)
    parts = {
        "gold_probability": shapley(gold_probability(*outputs), extension.modalities),
        "accuracy": shapley(correctness(*outputs), extension.modalities),
    }
    rows = [
        {"modality": name, **{title: mean(values[:, at]) for title, values in parts.items()}}
        for at, name in enumerate(extension.modalities)
    ]
    return ReportTable("modality gold_probability± accuracy±", rows if len(outputs[0]) else [])


def shapley_rows(extension: Extension) -> Iterator[list[object]]:
    outputs = extension.evidence.outputs
    values = shapley(gold_probability(*outputs.of(outputs.scored)), extension.modalities).tolist()
    return (
        [outputs.questions[at].id, *value]
        for at, value in zip(np.flatnonzero(outputs.scored), values, strict=True)
    )
