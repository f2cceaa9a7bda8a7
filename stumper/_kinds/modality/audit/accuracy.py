"""What the model gets right by what it is shown, and what follows from that for the modalities."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from stumper._core.rules.intervals import ratio
from stumper._kinds.clips.rules import by_clip
from stumper._kinds.clips.rules.masks import NOTHING, name_of
from stumper._kinds.clips.rules.modalities import VERBS
from stumper._kinds.modality.audit import answers
from stumper._kinds.modality.audit.results import EVERYTHING, ONE_FRAME, Audited, Scores
from stumper._output.report.tables import ReportTable, Row

TITLES = {
    NOTHING: "the question alone",
    ONE_FRAME: "one frame",
    "image": "the frames",
    "text": "the subtitles",
    "audio": "the sound",
    EVERYTHING: "everything",
}
_MOST_DECLINED = 0.1
_ALL_BUT = "all but "


class _Contrast(NamedTuple):
    shown: str
    against: str
    # What a clear gain means.
    meaning: str


def _view(scores: Scores, shown: str) -> str | None:
    """The name of its mask, or ONE_FRAME. Nothing if the question lacks what is to be shown."""
    has = scores.modalities
    if shown == ONE_FRAME:
        return shown if scores.one_frame else None
    if shown == EVERYTHING or shown.startswith(_ALL_BUT):
        # With a damaged video, the rest is not everything.
        if not has or ("image" in scores.omitted and "image" not in has):
            return None
        rest = has - {shown.removeprefix(_ALL_BUT)}
        return name_of(rest) if shown == EVERYTHING or (rest and rest != has) else None
    return shown if shown in scores.probabilities else None


def right(question: Audited, shown: str) -> float | None:
    """A tie shares the point."""
    if (view := _view(question.scores, shown)) is None:
        return None
    shares = question.scores.one_frame if view == ONE_FRAME else question.scores.probabilities[view]
    return answers.guess(question.row, shares or []).right


def _declined(questions: Sequence[Audited], shown: str) -> float:
    """The share of the questions on which the model would not choose."""
    views = [(view, one.scores) for one in questions if (view := _view(one.scores, shown))]
    return fmean(view in scores.declined for view, scores in views) if views else 0


def on_declining(questions: Sequence[Audited]) -> list[str]:
    return [
        f"With {title}, the model would not choose on {share:.0%} of the questions. That counts as guessing, "
        "so the figure is too low, and no conclusion rests on it."
        + (" Questions that give themselves away may be missed." if shown == NOTHING else "")
        for shown, title in TITLES.items()
        if (share := _declined(questions, shown)) > _MOST_DECLINED
    ]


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
        if gains and max(_declined(questions, side) for side in (shown, against)) <= _MOST_DECLINED:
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
