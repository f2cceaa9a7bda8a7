"""A data set's questions straight from its files, for benchmarks."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.instances import InstanceRow
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._kinds.clips.rules.masks import Mask
from stumper_backend.choice.question import Question, cut

Span = tuple[Excerpt, list[InstanceRow]]


def spans_in(folder: Path, scratch: Path) -> list[Span]:
    """The questions that have a gold answer, by the span that they are on."""
    data = DataSet([folder], Reading())
    by_span: dict[tuple[str, float, float | None], list[InstanceRow]] = {}
    for row in (row for _, table in data.questions for row in table.rows.values() if row.answer is not None):
        by_span.setdefault((row.clip, row.start, row.end), []).append(row)
    return [
        (Excerpt(data.sources(clip, scratch), start, end), rows)
        for (clip, start, end), rows in by_span.items()
    ]


def media_of(excerpt: Excerpt, recipe: Recipe, shown: Mask) -> dict[str, Any]:
    return cut(excerpt, shown, recipe.frames, recipe.folder_fps)


def questions_in(folder: Path, recipe: Recipe, most: int | None = None) -> list[tuple[InstanceRow, Question]]:
    """Those on one span are neighbours, and share their media."""
    questions: list[tuple[InstanceRow, Question]] = []
    with TemporaryDirectory() as scratch:
        for excerpt, rows in spans_in(folder, Path(scratch)):
            if most is None or len(questions) < most:
                media = media_of(excerpt, recipe, frozenset(recipe.modalities))
                questions += [(row, Question(row.question, row.options, **media)) for row in rows]
    return questions[:most]
