"""Writes the map's files. `map` and a study's `report` both come here."""

import json
from collections.abc import Sequence
from pathlib import Path

from stumper._core.errors import InputError
from stumper._core.formats.atomic import write_bytes
from stumper._core.formats.csv_files import as_csv
from stumper._kinds.clips.rules import omissions
from stumper._kinds.clips.stored_forests import version_of
from stumper._kinds.modality.api import CurveRecord
from stumper._kinds.modality.map import dynamics, evaluation, model_tables, page, shares
from stumper._kinds.modality.map.evidence import FOLDS, Evidence
from stumper._kinds.modality.map.extension import Extension
from stumper._kinds.modality.map.multimodal import multimodal
from stumper._kinds.modality.results import MapReport, MapSummary, Share
from stumper._output import methods
from stumper._output.report.tables import ReportTable, Row
from stumper._output.report.writing import Contents, write_files

FORMAT = 1
NAMES = ("labels.csv", "multimodal.csv", "summary.json", "report.html")


def check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file; name a folder")


def write_map(
    out: Path,
    evidence: Evidence,
    name: str,
    *,
    ablations: bool = True,
    notices: Sequence[str] = (),
    model: str | None = None,
    curves: Sequence[CurveRecord] = (),
    groups: Sequence[tuple[Row, set[str]]] = (),
    protocol: Sequence[str] = (),
    ending: Sequence[str] = (),
) -> MapReport:
    """`groups` break it down. `protocol` and `ending` are a study's own sentences of the methods."""
    extension = Extension(evidence)
    tables = {
        "shares": shares.by_modality(extension),
        "venn": shares.venn(extension),
        "who": model_tables.who(extension),
        "by_column": shares.by_column(extension, groups),
        "question_only": shares.question_only(extension),
        "forests": evaluation.against_baseline(extension),
        "training_size": evaluation.training_size(extension),
        "ablations": evaluation.ablations(extension) if ablations else ReportTable("modality method"),
        "accuracy": model_tables.accuracy(extension),
        "against_people": model_tables.against_people(extension),
        "shapley": model_tables.contributions(extension),
        "dynamics_by_question": (followed := dynamics.by_question(curves)),
        "dynamics_by_epoch": dynamics.by_epoch(followed),
        "dynamics": dynamics.shares(followed, extension),
    }
    listed = multimodal(extension)
    summary = _summary(extension, tables, listed, model, notices)
    files = {
        "labels.csv": as_csv(["id", "modality", "solvable", "probability", "source"], extension.rows()),
        "multimodal.csv": listed.as_csv(),
        "tables/shapley_by_question.csv": as_csv(
            ["id", *extension.modalities], model_tables.shapley_rows(extension)
        ),
        "tables/omitted.csv": as_csv(["id", "part", "reason"], omissions.rows(_omitted(evidence))),
        "summary.json": json.dumps(summary, indent=2).encode(),
    }
    try:
        for path, content in files.items():
            write_bytes(out / path, content)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    said, drawn = " ".join([*protocol, *_methods(summary, tables), *ending]), page.plots_of(summary, tables)
    html = page.render(name, summary, tables, listed, drawn, said)
    return {
        "report": write_files(out, Contents(html, tables, drawn, said, evidence.simulated))["report"],
        **summary,
    }


def _methods(summary: MapSummary, tables: dict[str, ReportTable]) -> list[str]:
    rows = tables["shares"].rows
    alone = [f"{row['modality']} alone solves {methods.share(row['share'])}" for row in rows]
    said = []
    if summary["forests"]:
        said.append(
            "Random forests on a masked model's probabilities "
            f"({summary['model'] or 'given'}) extended the labels "
            f"for {methods.listed(list(summary['forests']))} to the other questions."
        )
    if powered := [row["modality"] for row in rows if row["method"] == "ppi"]:
        said.append(
            f"The shares for {methods.listed(powered)} are prediction-powered estimates, from {FOLDS} folds."
        )
    if len(powered) < len(rows):
        said.append(
            f"{'Other shares' if powered else 'Shares'} are the random sample's, with Wilson's intervals."
        )
    return [
        *said,
        f"Of {summary['population']:,} questions, {methods.listed(alone)}.",
        f"No single modality solves {methods.share(tables['venn'].rows[0]['share'])}.",
    ]


def _share(row: Row) -> Share:
    return {
        "estimate": row["share"].value,
        "low": row["share"].low,
        "high": row["share"].high,
        "method": row["method"],
        "plain_count": row["plain_count"],
        "undecided": row["undecided"],
    }


def _summary(
    extension: Extension,
    tables: dict[str, ReportTable],
    listed: ReportTable,
    model: str | None,
    notices: Sequence[str],
) -> MapSummary:
    evidence, forests = extension.evidence, extension.forests
    fitted = {row["modality"]: row for row in tables["forests"].rows if row["method"] == "forest"}
    return {
        "format": FORMAT,
        "questions": len(evidence.outputs.questions),
        "population": int(evidence.in_population.sum()),
        "simulated": evidence.simulated,
        "shares": {row["modality"]: _share(row) for row in tables["shares"].rows},
        "unsolved": _share(tables["venn"].rows[0]),
        "multimodal": len(listed.rows),
        "version": version_of(forests.digest) if fitted else None,
        "forests": {
            name: {
                "test_accuracy": row["test"].value,
                "cross_validated_accuracy": row["cross_validated"].value,
                "beats_baseline": row["beats_baseline"],
            }
            for name, row in fitted.items()
        },
        "not_yet": forests.not_yet,
        "model": model,
        "notices": [*notices, *_notices(extension, tables)],
    }


def _omitted(evidence: Evidence) -> list[tuple[str, dict[str, str]]]:
    return [(question.id, question.details.get("omitted", {})) for question in evidence.outputs.questions]


def _notices(extension: Extension, tables: dict[str, ReportTable]) -> list[str]:
    evidence, rows = extension.evidence, tables["forests"].rows
    outputs, notices = evidence.outputs, []
    if evidence.simulated:
        notices.append("Simulated annotators gave labels here, so these figures say nothing about people.")
    notices += [
        f"No label for {row['modality']} is from the random sample, so its share has no estimate."
        for row in tables["shares"].rows
        if not row["sample_questions"]
    ]
    notices += [
        f"For {row['modality']}, the random sample has no label on {row['undecided']:,} of "
        f"{row['undecided'] + row['sample_questions']:,} questions. The intervals cover every way that those "
        "could go. The estimates take them to go as the others do, though clear votes are decided first."
        for row in tables["shares"].rows
        if row["undecided"] and row["sample_questions"]
    ]
    if not outputs.scored.any():
        return [
            *notices,
            "No model has scored the questions yet, so there are no forests.",
        ]
    if unscored := int((~outputs.scored).sum()):
        notices.append(f"Questions that no model has scored, and that no forest labels: {unscored:,}.")
    for name in extension.modalities:
        if lacking := int((outputs.scored & ~outputs.has[name]).sum()):
            notices.append(
                f"Questions scored without {name}, which count for its share only if "
                f"people labelled it: {lacking:,}."
            )
    notices += map(omissions.sentence, omissions.grouped(_omitted(evidence)))
    notices += [f"No forest for {name} yet: {reason}." for name, reason in extension.forests.not_yet.items()]
    for forest, baseline in zip(rows[::2], rows[1::2], strict=True):
        name, folded = (
            forest["modality"],
            [scores["cross_validated"].value or 0 for scores in (forest, baseline)],
        )
        if not forest["beats_baseline"]:
            chance = ", a gap that chance can explain" if folded[0] > folded[1] else ""
            notices.append(
                f"The forest for {name} {'is not clearly' if chance else 'does no'} better than the "
                f"majority baseline: {folded[0]:.0%} against {folded[1]:.0%} in cross-validation{chance}. "
                "Do not rely on its labels, or on its plain count."
            )
        elif forest["test_questions"] and forest["test"].value <= baseline["test"].value:
            notices.append(
                f"On its {forest['test_questions']} test questions the forest for {name} does no better "
                "than the majority baseline, though it does in cross-validation."
            )
    return notices
