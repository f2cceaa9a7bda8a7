"""Reads the bodies that chat servers send. Few keep to OpenAI's form in every field."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from stumper._core.chat.replies import Failure, Reply, Token
from stumper._core.chat.settings import without_path
from stumper._core.chat.wording import is_refusal, short_answer, without_reasoning

_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_POLICY = r"content.?(filter|policy|management)|safety\b|moderation|prohibited|inappropriate|invalid_prompt"
_QUOTA = r"insufficient.(quota|balance|credit|funds)|credit balance|billing_hard_limit|per.?day"
_NO_SUCH_MODEL = r"model_not_found|(unknown|invalid|no such) model|model.{0,200}(not (be )?found|not exist)"
_CUT_OFF = "its reply was cut off; raise max_tokens in its parameters"


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: Any = None


class _Logprobs(BaseModel):
    content: list[Token]


class _Completion(BaseModel):
    choices: list[_Choice]
    model: str | None = None
    prompt_tokens: int | None = Field(
        None, ge=0, lt=2**31, validation_alias=AliasPath("usage", "prompt_tokens")
    )
    completion_tokens: int | None = Field(
        None, ge=0, lt=2**31, validation_alias=AliasPath("usage", "completion_tokens")
    )
    total_tokens: int | None = Field(None, lt=2**31, validation_alias=AliasPath("usage", "total_tokens"))


class _Error(BaseModel):
    message: object = Field(
        validation_alias=AliasChoices(AliasPath("error", "message"), "message", "detail", "error")
    )


def read_completion(body: str, token_limit: object) -> Reply:
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        if message := _message_in(body):
            # Gateways send 200 before they know how the call ends.
            return read_error(200, body, message)
        return Reply(failure="address", detail="what it sent is no chat completion; check base_url")
    choice = completion.choices[0] if completion.choices else _Choice()
    said = choice.message or _Message()
    parts = said.content if isinstance(said.content, list) else [_Part(text=said.content or "")]
    written = completion.completion_tokens
    if completion.total_tokens is not None and completion.prompt_tokens is not None:
        # Gemini counts its reasoning only in the total.
        written = max(written or 0, completion.total_tokens - completion.prompt_tokens)
    reply = Reply(
        text=said.refusal or "".join(part.text for part in parts),
        reasoning=str(said.reasoning or said.reasoning_content or ""),
        served_name=without_path(completion.model or "")[:200],
        input_tokens=completion.prompt_tokens,
        output_tokens=written,
    )
    # An answer is no worse for log-probabilities in an odd form.
    with suppress(ValidationError):
        reply.tokens = _Logprobs.model_validate(choice.logprobs).content
    ending, spoken = (choice.finish_reason or "").lower(), without_reasoning(reply.text)
    if said.refusal or re.search(f"refusal|{_POLICY}", ending) or is_refusal(spoken):
        reply.failure, reply.detail = "refused", "it refused to answer"
    elif ending in ("length", "max_tokens") or (written and written == token_limit):
        reply.failure, reply.detail = "cut_off", _CUT_OFF
    elif ending not in _FINISHED:
        reply.failure, reply.detail = "server", f"its reply ended with {ending:.40}"
    elif re.search(r"[^\s.]", answer := short_answer(spoken)):
        reply.answer = answer
    else:
        reply.failure, reply.detail = "empty", "its reply holds no answer"
    return reply


def read_error(status: int, body: str, message: str = "") -> Reply:
    failure, cause = _cause(status, body.lower())
    message = " ".join((message or _message_in(body)).split())
    # A server may repeat a part of the key that it refuses.
    said = f": {message:.300}" if message and failure != "key" else ""
    return Reply(failure=failure, detail=f"{cause} ({status}{said})")


def _cause(status: int, body: str) -> tuple[Failure, str]:
    if 300 <= status < 400:
        return "address", "its address redirects, and no redirect is followed; check base_url"
    if status == 402 or re.search(_QUOTA, body):
        return "quota", "its quota or credit is spent"
    if status in (429, 503, 529):
        return "busy", "its server is too busy"
    # A refusal is kept, so a filter that is only out of order must not pass for one.
    if status in (200, 400, 403, 422) and re.search(_POLICY, body) and "unavailable" not in body:
        return "refused", "its content filter refused the question"
    if re.search(_NO_SUCH_MODEL, body):
        return "name", "its server has no model of that name"
    if status in (401, 403) or re.search("api.?key", body):
        return "key", "its server refuses the key"
    if status in (404, 405):
        return "address", "there is no chat API at its address; base_url usually ends in /v1"
    if status in (502, 504):
        return "unreachable", "its gateway gets no answer"
    if status >= 500 or status in (200, 408, 409):
        return "server", "its server failed"
    return "rejected", "its server rejects the request"


def _message_in(body: str) -> str:
    try:
        values = json.loads(body)
        # Gemini's errors are lists.
        return str(_Error.model_validate(values[0] if isinstance(values, list) else values).message)
    except (ValueError, IndexError, RecursionError):
        return ""
