"""The fixed phrases in which a local model says what it did not get. Reports count them."""

from collections.abc import Mapping, Sequence

from stumper_backend.choice.interface import OMITTED, Notes

NEAREST = "only the passages nearest to the question were read"
LONG_QUESTION = "only the end of a long question was read"
LONG_OPTION = "only the start of a long option was read"
LONG_CAPTION = "only the end of the question and option was compared with the frames"
UNKNOWN_LETTERS = "it has letters that the model does not know"
TRANSLATED = "the speech was translated into English"
LOOPING = "the transcript repeats itself, so speech may be missing"


def noted(phrases: Mapping[str, Sequence[str]]) -> Notes:
    """Empty where nothing was left out."""
    omitted = {name: "; ".join(listed) for name, listed in phrases.items() if listed}
    return {OMITTED: omitted} if omitted else {}
