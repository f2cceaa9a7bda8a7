"""When a writer's question or answer only repeats another."""

import re
import unicodedata

from stumper._rules.normalise import canonical


def question_key(question: str) -> str:
    """Equal for questions that differ only in case, spacing or sentence punctuation."""
    text = unicodedata.normalize("NFKC", question).casefold()
    text = re.sub(r"['\u2018\u2019\"\u201c\u201d]", "", text)
    return " ".join(re.sub(r"[?!.,;:]", " ", text).split())


def same_answer(first: str, second: str) -> bool:
    """Also true for "3:25" and "3 : 25", since models put spaces around punctuation."""
    return canonical(first) == canonical(second) or _tight(first) == _tight(second)


def _tight(answer: str) -> str:
    return canonical(re.sub(r"\s*([^\w\s])\s*", r"\1", answer))
