"""A multimodal study's report: the yield, and the model's accuracy on the new questions beside the old."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from stumper._report import plots
from stumper._report.tables import Row, Table, in_percent
from stumper._report.templates import template
from stumper._report.writing import today, write_files
from stumper._rules.intervals import Estimate
from stumper._rules.keeping import UNSOLVED
from stumper._rules.masks import correctness, masks_of, name_of
from stumper._rules.shares import wilson
from stumper._sdk.modality_export import as_instance
from stumper._sdk.multimodal_export import is_simulated

_OUTCOMES = ("kept", "dropped", "undecided", "pending")


def write_report(out: Path, status: Row, settings: Row, records: list[Row], scores: Row) -> Row:
    written = list(map(as_instance, records))
    data, masks = (
        [each for each in written if not each["qualifying"]],
        list(map(name_of, masks_of(settings["modalities"]))),
    )
    tables = {
        "yield": Table(f"questions written {' '.join(_OUTCOMES)} yield± tries_mean", list(_yields(written))),
        "reasons": _reasons(data, settings["modalities"]),
        "accuracy": Table("questions count shown accuracy±", list(_accuracies(data, scores, masks))),
    }
    rows = {name: list(map(in_percent, table.rows)) for name, table in tables.items()}
    by_set: dict[str, dict[str, Row]] = {}
    for row in rows["accuracy"]:
        by_set.setdefault(row["questions"], {})[row["shown"]] = row
    singles = [*settings["modalities"], masks[-1]]
    series = {
        title: {"all" if "+" in name else name: cells[name]["accuracy"] for name in singles}
        for title, cells in by_set.items()
        if title in ("the source", "the originals on their scenes", "kept")
    }
    simulated = any(map(is_simulated, written))
    page = template("stumper._report", "multimodal.html").render(
        status=status,
        date=today(),
        simulated=simulated,
        tables=rows,
        accuracy=by_set,
        masks=masks,
        scores=scores,
        plot=plots.points({"": series}, "The model's accuracy (%)") if series else "",
    )
    whole = {
        row["questions"]: row["accuracy"] for row in tables["accuracy"].rows if row["shown"] == masks[-1]
    }
    return write_files(out, page, tables, simulated) | {
        "yield": tables["yield"].rows[0]["yield"]._asdict(),
        "accuracy": {title: each._asdict() for title, each in whole.items()},
        "simulated": simulated,
    }


def _yields(written: list[Row]) -> Iterator[Row]:
    data = [each for each in written if not each["qualifying"]]
    first = {each["id"]: each["tries"][0]["called_out"] for each in data}
    last = {each["id"]: each["tries"][each["submitted_try"] - 1]["called_out"] for each in data}
    groups = {
        "all": data,
        "new": [each for each in data if not each["is_edit"]],
        "edited": [each for each in data if each["is_edit"]],
        "passed by the model at once": [
            each for each in data if not first[each["id"]] and not last[each["id"]]
        ],
        "called out, and revised until passed": [
            each for each in data if first[each["id"]] and not last[each["id"]]
        ],
        "submitted though called out": [each for each in data if last[each["id"]]],
        "written to qualify": [each for each in written if each["qualifying"]],
    }
    for title, group in groups.items():
        counts = Counter(each["outcome"] for each in group)
        if group or title == "all":
            yield {
                "questions": title,
                "written": len(group),
                **{name: counts[name] for name in _OUTCOMES},
                "yield": wilson(np.arange(counts["kept"] + counts["dropped"]) < counts["kept"]),
                "tries_mean": fmean(len(each["tries"]) for each in group) if group else None,
            }


def _reasons(data: list[Row], modalities: list[str]) -> Table:
    counts = Counter(reason for each in data for reason in each["reasons"])
    names = [*modalities, UNSOLVED, *["manager"] * bool(counts["manager"])]
    return Table("reason questions", [{"reason": name, "questions": counts[name]} for name in names])


def _accuracies(data: list[Row], scores: Row, masks: list[str]) -> Iterator[Row]:
    def new(group: Iterable[Row]) -> list[tuple[Any, int]]:
        return [(scores["new"].get(each["id"]), each["answer"]) for each in group]

    kept = [each for each in data if each["outcome"] == "kept"]
    sets = {
        "the originals on their scenes": [
            (scores["original"].get(each["id"]), each["original"]["answer"]) for each in kept
        ],
        "kept": new(kept),
        "kept, new": new(each for each in kept if not each["is_edit"]),
        "kept, edited": new(each for each in kept if each["is_edit"]),
        "dropped": new(each for each in data if each["outcome"] == "dropped"),
    }
    if source := scores["source"]:
        for mask in masks:
            yield _row(
                "the source", source["count"], mask, wilson(np.full(source["count"], source["right"][mask]))
            )
    for title, scored in sets.items():
        # One that was decided while the others were being scored has no scores yet.
        known = [(probabilities, gold) for probabilities, gold in scored if probabilities]
        for mask in masks if known else ():
            right = [correctness(np.array([[each[mask]]]), np.array([gold])).item() for each, gold in known]
            yield _row(title, len(known), mask, wilson(np.array(right)))


def _row(title: str, count: int, mask: str, accuracy: Estimate) -> Row:
    return {"questions": title, "count": count, "shown": mask, "accuracy": accuracy}
