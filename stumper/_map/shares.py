"""The shares of the population that each modality solves, and that each combination of them does."""

from collections.abc import Mapping

import numpy as np

from stumper._map.extension import Extension
from stumper._report.tables import Row, Table
from stumper._rules.masks import Flags, masks_of, name_of
from stumper._rules.shares import can_be_powered, prediction_powered, wilson

# Questions with no outputs could be unlike the rest, and more of them would bias the estimate.
MOST_UNSCORED = 0.01
_COLUMNS = "share± method sample± sample_questions plain_count plain_questions"


def by_modality(extension: Extension, among: Flags | bool = True) -> Table:
    rows = [{"modality": name, **share(extension, {name: True}, among)} for name in extension.modalities]
    return Table(f"modality {_COLUMNS}", rows)


def venn(extension: Extension) -> Table:
    """A row for each set of modalities that solve a question while the others do not."""
    rows = [
        {
            "solved_by": name_of(mask),
            **share(extension, {name: name in mask for name in extension.modalities}),
        }
        for mask in masks_of(extension.modalities)
    ]
    return Table(f"solved_by {_COLUMNS}", rows)


def share(extension: Extension, wanted: Mapping[str, bool], among: Flags | bool = True) -> Row:
    """The share whose labels are those wanted, among the questions that have these modalities."""
    evidence = extension.evidence
    population = np.all([evidence.outputs.has[name] | evidence.alone(name).given for name in wanted], axis=0)
    population &= evidence.in_population & among
    seed = population & np.all([evidence.random_seed(evidence.alone(name)) for name in wanted], axis=0)
    labelled = population & ~np.isnan([extension.probability[name] for name in wanted]).any(axis=0)
    fits = np.all([extension.solvable[name] == value for name, value in wanted.items()], axis=0)
    row = {
        "share": wilson(fits[seed]),
        "method": "sample",
        "sample": wilson(fits[seed]),
        "sample_questions": int(seed.sum()),
        "plain_count": float(fits[labelled].mean()) if labelled.any() else None,
        "plain_questions": int(labelled.sum()),
    }
    others = population & ~seed
    if wanted.keys() <= extension.out_of_fold.keys() and can_be_powered(fits[seed], int(others.sum())):
        chances = [
            extension.out_of_fold[name] if value else 1 - extension.out_of_fold[name]
            for name, value in wanted.items()
        ]
        predicted = np.prod(chances, axis=0)
        if np.isnan(predicted[population]).mean() <= MOST_UNSCORED:
            predicted = np.nan_to_num(predicted, nan=np.nanmean(predicted[population]))
            row |= {
                "share": prediction_powered(fits[seed], predicted[seed], predicted[others]),
                "method": "ppi",
            }
    return row


def question_only(extension: Extension) -> Table:
    """What the random seed says where people also tried the question with no clip."""
    evidence, table = extension.evidence, Table("solved_by share± questions")
    if (blind := evidence.labels.get(frozenset())) is not None and (
        asked := evidence.random_seed(blind)
    ).any():
        outcomes = {"the question alone": blind.solvable[asked]}
        for name in extension.modalities:
            both = asked & evidence.random_seed(evidence.alone(name))
            outcomes[f"{name}, and not the question alone"] = (extension.solvable[name] & ~blind.solvable)[
                both
            ]
        table.rows = [
            {"solved_by": name, "share": wilson(each), "questions": len(each)}
            for name, each in outcomes.items()
        ]
    return table
