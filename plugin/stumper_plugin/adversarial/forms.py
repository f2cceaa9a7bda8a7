"""What writers and verifiers may send. The messages are shown to them as they are."""

import unicodedata
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from stumper import InputError
from stumper._rules.answers import Confidence

MAX_QUESTION = 300
MAX_ANSWER = 100


def _typed(text: str, noun: str, limit: int) -> str:
    # Control characters and halves of surrogate pairs cannot be stored in every database.
    text = " ".join("".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text).split())
    if not any(unicodedata.category(c)[0] in "LNPS" for c in text):
        raise InputError(f"Type {noun} first.")
    if len(text) > limit:
        raise InputError(f"That is too long: {noun} can have {limit} characters, and this has {len(text)}.")
    return text


def _question(text: str) -> str:
    text = _typed(text, "a question", MAX_QUESTION)
    if not any(c.isalpha() for c in text):
        raise InputError("A question needs words.")
    return text


Question = Annotated[str, AfterValidator(_question)]
Answer = Annotated[str, AfterValidator(lambda text: _typed(text, "an answer", MAX_ANSWER))]


class _Form(BaseModel):
    # A model's answer or version in a request is a forgery.
    model_config = ConfigDict(extra="forbid")


class QuestionForm(_Form):
    question: Question


class VerdictForm(_Form):
    # "wrong" comes with the right answer, in the submission.
    verdict: Literal["correct", "unsure"]


class WriterForm(_Form):
    """A claim about one attempt, or nothing once the tries are used up."""

    attempt: int | None = None
    answer: Answer | None = None
    confidence: Confidence | None = None

    @model_validator(mode="after")
    def _whole_claim(self) -> Self:
        if len({value is None for value in (self.attempt, self.answer, self.confidence)}) > 1:
            raise InputError("Give the right answer and say how confident you are.")
        return self


class VerifierForm(_Form):
    answer: Answer | None = None
    confidence: Confidence | None = None
    flag: Literal["invalid"] | None = None

    @model_validator(mode="after")
    def _answer_or_flag(self) -> Self:
        if self.flag and (self.answer or self.confidence):
            raise InputError("Either answer the question or flag it, not both.")
        if not self.flag and not (self.answer and self.confidence):
            raise InputError("Give an answer and say how confident you are.")
        return self
