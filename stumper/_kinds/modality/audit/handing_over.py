"""What an audit leaves for further work: its scores, the cleaned set, and a crowd study that checks it."""

import json
import os
import re
import shlex
import shutil
import zlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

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


def write_study(
    out: Path, benchmark: Benchmark, audited: Sequence[Audited], recipe: Recipe
) -> dict[str, Any]:
    """Returns its settings. Its sample is drawn by the audit's lots, and so has been scored."""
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
    text, path = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode(), out / STUDY
    mark, _, rest = path.read_bytes().partition(b"\n") if path.exists() else (_mark(b""), b"", b"")
    if mark == _mark(rest):
        write_bytes(path, _mark(text) + b"\n" + text)
    return settings


def _mark(text: bytes) -> bytes:
    return f"# Once you have edited this file, the audit leaves it alone. {zlib.crc32(text):08x}".encode()


def commands(
    study: Mapping[str, Any], benchmark: Benchmark, out: Path, start: Path | None = None
) -> list[str]:
    """Paths are as they were given, or else lead from `start`, for a page that may be published."""

    def word(path: Path) -> str:
        text = os.path.relpath(path.resolve(), start.resolve()) if start else str(path)
        return f"./{text}" if text.startswith("-") else text

    name, groups = study["name"], len(study["modalities"]) + 1
    reading, clips = benchmark.reading, word(benchmark.clips)
    media = [part for pattern in reading.media for part in ("--media", pattern)]
    how = [part for pair in reading.columns.items() for part in ("--column", "=".join(pair))]
    how += ["--answers", reading.answers] if reading.answers else []
    add = ["add", name, *map(word, benchmark.answered_tables), *how]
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
