"""Tries each shortcut on the whole set, and in each of its categories."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from stumper._kinds.clips.formats.references import has_reworded
from stumper._kinds.clips.instances import InstanceRow
from stumper._kinds.clips.rules import by_clip
from stumper._kinds.clips.rules.shortcuts import (
    Guess,
    is_shortcut,
    least_to_be_found,
    luck_of,
    overlaps,
)
from stumper._kinds.modality.audit import answers
from stumper._kinds.modality.audit.results import Audited
from stumper._output.report.tables import ReportTable, Row

POSITION, _BLIND = "position", "question_alone"
_STRONG = 0.1
_TITLES = {
    "longest_option": "the longest option",
    "shortest_option": "the shortest option",
    "question_overlap": "the option that overlaps most with the question",
    "subtitle_overlap": "the option that overlaps most with the subtitles",
    _BLIND: "the model's choice with no clip",
}
# By a rule's name and its title, its guess on each question that it applies to.
_Guesses = dict[tuple[str, str], dict[str, Guess]]


def table(
    rows: Mapping[str, InstanceRow], audited: Sequence[Audited], categories: Mapping[str, Mapping[str, str]]
) -> ReportTable:
    """A rule that needs only the questions is tried on all of them."""
    guesses = _guesses(rows.values(), audited)
    found = _tried(guesses, rows, "", "", len(guesses))
    groups = [
        (column, value) for column, values in categories.items() for value in sorted(set(values.values()))
    ]
    for column, value in groups:
        own = {id: row for id, row in rows.items() if categories[column].get(id) == value}
        found += _tried(guesses, own, column, value, len(guesses) * len(groups))
    return ReportTable("column value name rule questions accuracy± chance% found", found)


def _guesses(rows: Collection[InstanceRow], audited: Sequence[Audited]) -> _Guesses:
    guesses: _Guesses = {}
    has_several_counts = len({len(row.options) for row in rows}) > 1

    def add(name: str, row: InstanceRow, scores: Sequence[float], title: str = "") -> None:
        guess = answers.guess(row, scores, sum if name == _BLIND else max)
        guesses.setdefault((name, title or _TITLES[name]), {})[row.id] = guess

    for row in rows:
        # The import has reworded such an option, and that must not pass for the set's own fault.
        if not has_reworded(row.options):
            add("longest_option", row, [len(option) for option in row.options])
            add("shortest_option", row, [-len(option) for option in row.options])
            add("question_overlap", row, overlaps(row.options, row.question))
        for place in range(len(row.options)):
            scores = [float(other == place) for other in range(len(row.options))]
            add(POSITION, row, scores, f"the option in position {place + 1}")
        if has_several_counts:
            add(POSITION, row, range(len(row.options)), "the last option")
    for row, scored in audited:
        if scored.subtitle_overlaps:
            add("subtitle_overlap", row, scored.subtitle_overlaps)
        add(_BLIND, row, scored.blind)
    return guesses


def _tried(
    guesses: _Guesses, rows: Mapping[str, InstanceRow], column: str, value: str, tests: int
) -> list[Row]:
    """Of the positions it gives the one that luck explains least."""
    best: dict[str, tuple[float, Row]] = {}
    for (name, title), by_id in guesses.items():
        if own := {id: by_id[id] for id in rows if id in by_id}:
            listed = list(own.values())
            row = {
                "column": column,
                "value": value,
                "name": name,
                "rule": title,
                "questions": len(own),
                "accuracy": by_clip.share((rows[id].clip, guess.right) for id, guess in own.items()),
                "chance": fmean(1 / guess.options for guess in listed),
                "found": is_shortcut(listed, tests),
            }
            tested = luck_of(listed), row
            best[name] = min(best.get(name, tested), tested, key=lambda test: (not test[1]["found"], test[0]))
    return [best[name][1] for name in (POSITION, *_TITLES) if name in best]


def sentence(row: Row) -> str:
    where = f"Where {row['column']} is {row['value']}, taking" if row["column"] else "Taking"
    return (
        f"{where} {row['rule']} gets {row['accuracy'].value:.1%} of {row['questions']:,} questions right, "
        f"and guessing {row['chance']:.1%}."
    )


def blind_spot(rows: Collection[InstanceRow]) -> list[str]:
    """A notice, if the set is so small that a strong shortcut could be missed."""
    chance, tests = fmean(map(answers.chance, rows)), len(_TITLES) + max(len(row.options) for row in rows)
    if (needed := least_to_be_found(len(rows), chance, tests)) is None:
        return ["The set is too small for any shortcut to be told from luck."]
    if needed < chance + _STRONG:
        return []
    return [
        f"With {len(rows)} questions, a shortcut is found only if it gets about {needed:.0%} of them right."
    ]
