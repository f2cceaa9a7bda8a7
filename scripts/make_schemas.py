"""Writes the JSON Schemas of the study file and of each command's `--json` output.

Usage: python scripts/make_schemas.py
"""

import json
import warnings
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, Never, get_type_hints

from pydantic import TypeAdapter
from typing_extensions import TypedDict

import stumper
from stumper._api.people import Decided
from stumper._api.questions import ListedQuestion
from stumper._api.studies import Finding, JobReport
from stumper._kinds.modality.api import ListedRun, SampledQuestion
from stumper._kinds.multimodal.api import WrittenQuestion
from stumper._kinds.registry import KINDS
from stumper._ops import results
from stumper._sdk.annotator import Annotator
from stumper._sdk.checks import Checks
from stumper._sdk.experiments import Experiments
from stumper._sdk.managers import Managers

SCHEMAS = Path(__file__).resolve().parents[1] / "schemas"


def returned_by(*functions: Callable[..., object]) -> Any:
    returned = (get_type_hints(function)["return"] for function in functions)
    return any_of(shape for shape in returned if shape is not Never)


def any_of(shapes: Iterable[Any]) -> Any:
    return reduce(or_, shapes)


def outputs() -> dict[str, Any]:
    """By command. Most print what the SDK's function of the same name returns."""
    kinds = list(KINDS.values())
    status = any_of(kind.status.reply for kind in kinds)

    class Statuses(TypedDict):
        studies: list[status]

    same_name = {
        "": (
            stumper.Study,
            "add-base invite annotators assign revoke advance publish estimate recruit pay payout "
            "reconcile suspects questions withdraw preview pause resume stop delete "
            "extend review train retry approve versions rollback",
        ),
        "checks ": (Checks, "add list promote retire"),
        "manager ": (Managers, "add remove list new-token"),
        "experiment ": (Experiments, "types training attack outside dynamics"),
    }
    return {
        **{
            group + name: returned_by(getattr(owner, name.replace("-", "_")))
            for group, (owner, names) in same_name.items()
            for name in names.split()
        },
        **{
            name: returned_by(getattr(stumper, name))
            for name in ("aggregate", "audit", "check", "predict", "score")
        },
        "filter": returned_by(stumper.filter_annotations),
        "map": returned_by(stumper.modality_map),
        "annotator show": returned_by(Annotator.show),
        **{
            f"annotator {name}": Decided
            for name in ("approve", "reject", "pause", "resume", "exclude", "include", "erase")
        },
        "create": any_of(kind.settings for kind in kinds),
        "status": status | Statuses,
        "add": returned_by(*(kind.add.send for kind in kinds)),
        "export": returned_by(*(kind.export.write for kind in kinds)),
        "report": returned_by(*(kind.report for kind in kinds)),
        "simulate": returned_by(*(kind.simulate for kind in kinds)),
        "correct": SampledQuestion | WrittenQuestion | ListedQuestion,
        "drop": SampledQuestion | WrittenQuestion | ListedQuestion,
        "cancel": list[JobReport | ListedRun],
        "doctor": list[Finding],
        "demo": results.Demo | results.SimulatedDemo,
        "backup": results.BackupSummary,
        "restore": results.BackupSummary,
        "bench live": results.LiveBenchmark,
        "bench masks": results.MasksBenchmark,
        "bench routing": results.RoutingBenchmark,
        "bench crowd": results.Benchmark,
        "bench page": results.Benchmark,
        "bench browse": results.Benchmark,
    }


def adapter(shape: Any) -> TypeAdapter[Any]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*`ReadOnly`")
        return TypeAdapter(shape)


def _text(title: str, schema: dict[str, Any]) -> str:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(head | _without_titles(schema) | {"title": title}, indent=1) + "\n"


def _without_titles(schema: Any) -> Any:
    """pydantic's titles only repeat the names."""
    if isinstance(schema, list):
        return list(map(_without_titles, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        name: _without_titles(value)
        for name, value in schema.items()
        if not (name == "title" and isinstance(value, str))
    }


def path_of(command: str) -> Path:
    return SCHEMAS / "outputs" / f"{command.replace(' ', '-')}.json"


def files() -> dict[Path, str]:
    study_file = adapter(any_of(kind.settings for kind in KINDS.values())).json_schema()
    return {
        SCHEMAS / "study.json": _text("A study file", study_file),
        **{
            path_of(command): _text(
                f"stumper {command} --json", adapter(shape).json_schema(mode="serialization")
            )
            for command, shape in outputs().items()
        },
    }


if __name__ == "__main__":
    for old in SCHEMAS.rglob("*.json"):
        old.unlink()
    for path, text in files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
