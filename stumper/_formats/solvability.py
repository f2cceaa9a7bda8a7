"""A table that says which questions people solved in which modality. See docs/map.md."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast, get_args

from stumper._errors import InputError
from stumper._formats.probabilities import Outputs
from stumper._formats.problems import Problem
from stumper._formats.tables import Table, read_table, text_of
from stumper._rules.masks import Mask, mask_named, name_of

Sample = Literal["random", "sensitive", "ood", "review"]
_WORDS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), True) | dict.fromkeys(
    ("0", "0.0", "0,0", "false", "no"), False
)


class Label(NamedTuple):
    id: str
    shown: Mask
    solvable: bool
    sample: Sample
    simulated: bool = False


def lacks(columns: Collection[str]) -> list[str]:
    return [name for name in ("id", "modality", "solvable") if name not in columns]


def parse_labels(table: Table) -> tuple[dict[int, Label], list[Problem]]:
    found, problems, first = {}, list(table.problems), dict[object, Label]()
    for number, row in table.rows:
        try:
            if "sample" not in table.columns:
                _check_all_random(row)
            label = _label(row)
            if first.setdefault((label.id, label.shown, label.sample == "review"), label) != label:
                raise InputError(f"an earlier row gives {label.id} another label for {name_of(label.shown)}")
            found[number] = label
        except InputError as error:
            problems.append(Problem(number, str(error)))
    return found, problems


def _check_all_random(row: dict[str, Any]) -> None:
    """Under another name the column would be ignored, and the intervals wrong."""
    for name, value in row.items():
        if name not in ("id", "modality") and (word := text_of(value).lower()) in get_args(Sample)[1:]:
            raise InputError(
                f"its {name} is {word}; name that column sample, or every label counts as random"
            )


def _label(row: dict[str, Any]) -> Label:
    id, modality, solvable = (text_of(row.get(name)) for name in ("id", "modality", "solvable"))
    sample = text_of(row.get("sample")).lower() or "random"
    if not id or not modality:
        raise InputError(f"it has no {'modality' if id else 'id'}")
    if solvable.lower() not in _WORDS:
        raise InputError(f"solvable must be 1 or 0, true or false, or yes or no, not {solvable!r:.40}")
    if sample not in get_args(Sample):
        raise InputError(f"the sample must be {', '.join(get_args(Sample))}, not {sample!r:.40}")
    simulated = _WORDS.get(text_of(row.get("simulated")).lower(), False)
    return Label(id, mask_named(modality), _WORDS[solvable.lower()], cast(Sample, sample), simulated)


def read_labels(path: Path, outputs: Outputs) -> list[Label]:
    """A bad row stops it, since leaving a label out could bias a share."""
    found, problems = parse_labels(read_table(path, lacks))
    for number, label in found.items():
        # An export puts a ' before an id that a spreadsheet would run.
        if label.id not in outputs.places and label.id.removeprefix("'") in outputs.places:
            found[number] = label._replace(id=label.id[1:])
        elif label.id not in outputs.places:
            problems.append(Problem(number, f"no row of the probabilities has the id {label.id!r}"))
        if not label.shown <= set(outputs.modalities):
            known = ", ".join(outputs.modalities)
            problems.append(Problem(number, f"{name_of(label.shown)!r} is not among the modalities {known}"))
    if problems:
        first, count = min(problems), len({each.row for each in problems})
        raise InputError(
            f"{path}, row {first.row}: {first.reason}" + f" ({count} rows are bad in all)" * (count > 1)
        )
    return list(found.values())
