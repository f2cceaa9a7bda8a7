"""A model's tokenizer puts spaces around punctuation ("3 : 25", "2. 5"), which must not make it wrong."""

import re

from stumper._rules.normalise import canonical

_SPLIT_BY_TOKENIZER = re.compile(
    r"(?<=\d) ?[:.] (?=\d)|(?<=\d), (?=\d{3}\b)|(?<=\w) ' (?=\w)|\$ (?=\d)|(?<=\d) %"
)


def same_answer(first: str, second: str) -> bool:
    return canonical(first) == canonical(second) or _tight(first) == _tight(second)


def _tight(answer: str) -> str:
    return canonical(re.sub(r"\s*([^\w\s])\s*", r"\1", answer))


def as_label(model_answer: str) -> str:
    """An accepted answer in the form that it would have if a person had typed it."""
    return canonical(_SPLIT_BY_TOKENIZER.sub(lambda found: found[0].strip(), model_answer))
