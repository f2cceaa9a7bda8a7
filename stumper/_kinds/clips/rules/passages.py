"""The parts of a long text that have most to do with a question."""

import math
import textwrap
from collections import Counter

import regex

_PASSAGE_CHARACTERS = 200
# Chinese, Japanese and Thai put no space between words, so there each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]|[\w--[{_UNSPACED}]]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def nearest(text: str, query: str, most_characters: int) -> str:
    """The text itself if it fits. Otherwise the passages that share the query's rarest words, in order."""
    if len(text) <= most_characters:
        return text
    passages = _passages(text, max(1, min(_PASSAGE_CHARACTERS, most_characters)))
    wanted = set(words(query))
    shared = [wanted.intersection(words(passage)) for passage in passages]
    counts = Counter(word for found in shared for word in found)
    rarity = {word: math.log(len(passages) / count) for word, count in counts.items()}
    own = [0.0, *(math.fsum(rarity[word] for word in found) for found in shared), 0.0]
    # An answer is often in the line before or after the one that has the question's words.
    scores = [own[at + 1] + (own[at] + own[at + 2]) / 3 for at in range(len(passages))]
    chosen, room = [], most_characters + 1
    for at in sorted(range(len(passages)), key=lambda at: -scores[at]):
        if len(passages[at]) < room:
            chosen.append(at)
            room -= len(passages[at]) + 1
    return "\n".join(passages[at] for at in sorted(chosen))


def _passages(text: str, size: int) -> list[str]:
    """Whole lines where they fit, since a line names its speaker."""
    passages: list[str] = []
    for piece in (piece for line in text.splitlines() for piece in textwrap.wrap(line, size)):
        if passages and len(passages[-1]) + len(piece) < size:
            passages[-1] += f"\n{piece}"
        else:
            passages.append(piece)
    return passages
