"""The one sentence of some passages that has most to do with a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from stumper._kinds.clips.rules.passages import words

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n")
# A sentence that shares only such words with a question is not about it.
_STOP_WORDS = frozenset(
    words(
        "a about after an and are as at be been before but by can could did do does for from had has have he "
        "her him his how i if in is it its me my no not of on or s she so t than that the their them then "
        "there these they this those to was we were what when where which who whom whose why will with would "
        "you your"
    )
)


def key_sentence(passages: Iterable[str], question: str) -> str | None:
    """That which shares the question's rarest words, if any shares one."""
    sentences = [sentence for passage in passages for sentence in _BETWEEN_SENTENCES.split(passage)]
    wanted = set(words(question)) - _STOP_WORDS
    shared = {sentence: wanted.intersection(words(sentence)) for sentence in sentences}
    counts = Counter(word for found in shared.values() for word in found)
    if not counts:
        return None
    rarity = {word: math.log((len(shared) + 1) / count) for word, count in counts.items()}
    return max(shared, key=lambda sentence: math.fsum(rarity[word] for word in shared[sentence]))
