"""What the model gets right by what it is shown, and what follows from that for the modalities."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from stumper._core.rules.intervals import ratio
from stumper._kinds.clips.rules import by_clip
from stumper._kinds.clips.rules.masks import NOTHING, name_of
from stumper._kinds.clips.rules.modalities import VERBS
from stumper._kinds.modality.audit import answers
from stumper._kinds.modality.audit.results import EVERYTHING, ONE_FRAME, Audited
from stumper._output.report.tables import ReportTable, Row

TITLES = {
    NOTHING: "the question alone",
    ONE_FRAME: "one frame",
    "image": "the frames",
    "text": "the subtitles",
    "audio": "the sound",
    EVERYTHING: "everything",
}
_ALL_BUT = "all but "


class _Contrast(NamedTuple):
    shown: str
    against: str
    # What a clear gain means.
    meaning: str


def right(question: Audited, shown: str) -> float | None:
    """Nothing if the question lacks what is to be shown. A tie shares the point."""
    scores, has = question.scores, question.scores.modalities
    if shown == ONE_FRAME:
        shares = scores.one_frame
    elif shown == EVERYTHING:
        shares = scores.probabilities[name_of(has)] if has else None
    elif shown.startswith(_ALL_BUT):
        rest = has - {shown.removeprefix(_ALL_BUT)}
        shares = scores.probabilities[name_of(rest)] if rest and rest != has else None
    else:
        shares = scores.probabilities.get(shown)
    return answers.guess(question.row, shares).right if shares else None


def _rows(questions: Sequence[Audited]) -> Iterator[Row]:
    for shown in TITLES:
        own = [(one.row, point) for one in questions if (point := right(one, shown)) is not None]
        if own:
            yield {
                "shown": shown,
                "questions": len(own),
                "accuracy": by_clip.share((row.clip, point) for row, point in own),
                "chance": fmean(answers.chance(row) for row, _ in own),
            }


def overall(questions: Sequence[Audited]) -> ReportTable:
    return ReportTable("shown questions accuracy± chance%", list(_rows(questions)))


def by_category(questions: Sequence[Audited], categories: Mapping[str, Mapping[str, str]]) -> ReportTable:
    rows = [
        {"column": column, "value": value, **row}
        for column, values in categories.items()
        for value in sorted(set(values.values()))
        for row in _rows([one for one in questions if values.get(one.row.id) == value])
    ]
    return ReportTable("column value shown questions accuracy± chance%", rows)


def is_above_chance(table: ReportTable) -> bool:
    return any(row["shown"] == EVERYTHING and row["accuracy"].low > row["chance"] for row in table.rows)


def _contrasts() -> Iterator[_Contrast]:
    for name in VERBS:
        yield _Contrast(
            name, NOTHING, f"{TITLES[name]} alone answer{'s' if name == 'audio' else ''} some questions"
        )
    yield _Contrast(ONE_FRAME, NOTHING, "a single frame answers some questions")
    yield _Contrast("image", ONE_FRAME, "some questions need more than one frame")
    for name in VERBS:
        yield _Contrast(EVERYTHING, _ALL_BUT + name, f"some questions need {TITLES[name]}")


def contrasts(questions: Sequence[Audited], seed: int) -> ReportTable:
    """Each is taken on the questions that have both of its sides."""
    rows: list[Row] = []
    for shown, against, meaning in _contrasts():
        pairs = ((one.row.clip, right(one, shown), right(one, against)) for one in questions)
        gains = [
            (clip, first - second)
            for clip, first, second in pairs
            if first is not None and second is not None
        ]
        if gains:
            rows.append(
                {
                    "shown": TITLES[shown],
                    "against": TITLES.get(against) or _ALL_BUT + TITLES[against.removeprefix(_ALL_BUT)],
                    "questions": len(gains),
                    "gain": ratio(((clip, gain, 1) for clip, gain in gains), seed),
                    "gains": gains,
                    "meaning": meaning,
                }
            )
    for row in rows:
        row["clear"] = by_clip.is_clear(row.pop("gains"), tests=len(rows))
    return ReportTable("shown against questions gain± clear", rows)


def conclusions(table: ReportTable) -> list[str]:
    """A difference that is not clear leads to none: the model may just be too weak to show it."""
    said = []
    for row in table.rows:
        points = 100 * row["gain"].value
        facts = f"with {row['shown']} it gets {abs(points):.1f} points {{}} than with {row['against']}"
        if row["clear"] and points > 0:
            said.append(f"For this model, {row['meaning']}: {facts.format('more')}.")
        elif row["clear"]:
            said.append(f"This model is misled: {facts.format('fewer')}.")
    return said
