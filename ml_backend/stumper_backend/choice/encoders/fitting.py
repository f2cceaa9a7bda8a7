"""Fits a question and its passages into a language model's room, and says what that left out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from stumper._kinds.clips.rules.passages import nearest
from stumper_backend.choice.encoders import omissions

_QUESTION_TOKENS, _OPTION_TOKENS = 256, 128
Tokenize = Callable[[str], list[int]]


class Wording(NamedTuple):
    question: list[int]
    options: list[list[int]]
    omitted: list[str]


def wording_of(question: list[int], options: Sequence[list[int]]) -> Wording:
    omitted = []
    if len(question) > _QUESTION_TOKENS:
        omitted.append(omissions.LONG_QUESTION)
    if max(map(len, options)) > _OPTION_TOKENS:
        omitted.append(omissions.LONG_OPTION)
    # A long question sets its scene first, and asks last.
    return Wording(question[-_QUESTION_TOKENS:], [option[:_OPTION_TOKENS] for option in options], omitted)


def fitted(text: str, query: str, tokenize: Tokenize, room: int) -> str:
    """The text itself if it fits into that many tokens, or else its passages nearest to the query."""
    kept = text
    while (count := len(tokenize(kept))) > room:
        kept = nearest(text, query, len(kept) * room // count)
    return kept
