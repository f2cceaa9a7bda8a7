"""Counts and names what a model did not get."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from typing_extensions import TypedDict

_NAMED = 5
_NOUNS = {"image": "frames", "text": "subtitles", "audio": "sound"}


class Omission(TypedDict):
    # A modality, or "question".
    part: str
    reason: str
    ids: list[str]


def grouped(by_question: Iterable[tuple[str, Mapping[str, str]]]) -> list[Omission]:
    """The most frequent first. Reasons that differ only in numbers are one, in the first one's words."""
    ids, reasons = defaultdict(list), dict[tuple[str, str], str]()
    for id, omitted in by_question:
        for part, reason in omitted.items():
            ids[key := (part, re.sub(r"[\d.]+", "", reason))].append(id)
            reasons.setdefault(key, reason)
    in_order = sorted(ids, key=lambda key: (-len(ids[key]), key))
    return [{"part": key[0], "reason": reasons[key], "ids": ids[key]} for key in in_order]


def sentence(omission: Omission) -> str:
    ids, part = omission["ids"], omission["part"]
    named = ", ".join(ids[:_NAMED]) + (" and others" if ids[_NAMED:] else "")
    count = "1 question" if len(ids) == 1 else f"{len(ids):,} questions"
    what = (
        "For" if part == "question" else f"The model lacked some or all of the {_NOUNS.get(part, part)} for"
    )
    return f"{what} {count} ({named}): {omission['reason']}."


def rows(by_question: Iterable[tuple[str, Mapping[str, str]]]) -> list[tuple[str, str, str]]:
    return [(id, part, reason) for id, omitted in by_question for part, reason in omitted.items()]
