"""What an audit leaves for further work: its scores, the cleaned set, and a crowd study that checks it."""

import json
import re
import shlex
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

import yaml

from stumper._core.formats.atomic import write_bytes
from stumper._core.formats.subset import write_subset
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.modality.audit.benchmark import Benchmark
from stumper._kinds.modality.audit.results import Audited
from stumper._kinds.modality.settings import ModalitySettings

PROBABILITIES, STUDY, CLEANED = "probabilities.jsonl", "study.yaml", "cleaned"


def write_probabilities(out: Path, audited: Sequence[Audited], model: str) -> None:
    """In the map's form. A question with no modality at all has no probabilities there."""
    lines = (
        {
            **row.model_dump(exclude={"columns"}),
            "model": model,
            "probabilities": scores.probabilities if scores.modalities else None,
            "omitted": scores.omitted,
        }
        for row, scores in audited
    )
    write_bytes(out / PROBABILITIES, "".join(json.dumps(line) + "\n" for line in lines).encode())


def write_cleaned(out: Path, benchmark: Benchmark, kept: Collection[str]) -> list[Path]:
    """Each table in its own form, and in its own place if there is a folder of them."""
    # An earlier audit's tables would pass for this one's.
    shutil.rmtree(out / CLEANED, ignore_errors=True)
    root = benchmark.source if benchmark.source.is_dir() else benchmark.source.parent
    written = []
    for _, table in benchmark.tables:
        if numbers := {number for number, row in table.rows.items() if row.id in kept}:
            place = out / CLEANED / table.path.absolute().relative_to(root.absolute())
            stem = Path(place.name.removesuffix(".gz")).stem
            written.append(write_subset(table.path, numbers, place.with_name(stem)))
    return written


def write_study(out: Path, benchmark: Benchmark, audited: Sequence[Audited], recipe: Recipe) -> list[str]:
    """Returns the commands that run it. Its sample is drawn by the audit's lots, and so has been scored."""
    stem = benchmark.source.resolve().name.partition(".")[0]
    name = re.sub(r"[^\w-]+", "-", stem).strip("-")[:30] or "benchmark"
    has = {modality for question in audited for modality in question.scores.modalities}
    usual_size = ModalitySettings.model_fields["sample_size"].default
    settings = {
        "name": f"{name}-check",
        "kind": "modality",
        "modalities": [modality for modality in recipe.modalities if modality in has] or recipe.modalities,
        "question_only": True,
        "sample_size": min(usual_size, len(audited)),
        # Only the random sample checks the audit.
        "sensitive_size": 0,
        "escalate_above": 100,
        **recipe.model_dump(include={"frames", "folder_fps", "seed"}),
    }
    write_bytes(out / STUDY, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode())
    return _commands(out, benchmark, f"{name}-check", groups=len(has) + 1)


def _commands(out: Path, benchmark: Benchmark, name: str, groups: int) -> list[str]:
    def word(path: Path) -> str:
        return f"./{path}" if str(path).startswith("-") else str(path)

    reading, clips = benchmark.reading, word(benchmark.clips)
    media = [part for pattern in reading.media for part in ("--media", pattern)]
    how = [part for pair in reading.columns.items() for part in ("--column", "=".join(pair))]
    how += ["--answers", reading.answers] if reading.answers else []
    add = ["add", name, word(benchmark.source), *how]
    extend = ["extend", name, "--probabilities", word(out / PROBABILITIES)]
    # `add` would take the other questions in that folder too, and `extend` takes only its clips.
    (extend if benchmark.has_other_questions else add).extend([clips, *media])
    people = groups * ModalitySettings.model_fields["votes"].default
    steps = (
        ["create", word(out / STUDY)],
        add,
        extend,
        ["invite", name, "--count", str(people)],
        ["report", name],
    )
    return ["stumper up", *(shlex.join(["stumper", *step]) for step in steps)]
