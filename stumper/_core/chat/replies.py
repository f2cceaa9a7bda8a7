"""What came of one question to one model."""

from typing import Literal

from pydantic import BaseModel, Field

from stumper._core.errors import ServerError

Failure = Literal[
    # The model was reached, and has no answer to this question.
    "refused",
    "cut_off",
    "empty",
    "rambling",
    # It may answer if it is asked again.
    "too_slow",
    "busy",
    "unreachable",
    "server",
    # The server does not take this request.
    "rejected",
    # It will answer nothing until someone acts.
    "address",
    "key",
    "name",
    "quota",
]
DECLINED = ("refused", "cut_off", "empty", "rambling")
PASSING = ("busy", "unreachable", "server")
LASTING = ("address", "key", "name", "quota")


class Token(BaseModel):
    token: str
    logprob: float
    # The likeliest tokens in its place.
    top_logprobs: list["Token"] = []


class Reply(BaseModel):
    """It has an answer or a failure. Tokens may have been paid for in either case."""

    answer: str = ""
    failure: Failure | None = None
    # The failure's cause, for managers.
    detail: str = ""
    # Only a model that is loaded here has a version.
    version: str = ""
    text: str = ""
    reasoning: str = ""
    served_name: str = ""
    prompt: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0
    # Only where they were asked for, and given.
    tokens: list[Token] = Field(default=[], exclude=True)


class NoAnswer(ServerError):
    def __init__(self, reply: Reply) -> None:
        super().__init__(f"the model gave no answer, since {reply.detail}")
        self.failure, self.detail = reply.failure, reply.detail
