"""Puts questions to one served model."""

import os
import random
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import openai

from stumper._core.chat.replies import PASSING, Reply
from stumper._core.chat.responses import read_completion, read_error
from stumper._core.chat.settings import TOKEN_LIMITS, ServedModel
from stumper._core.chat.usage import Meter
from stumper._core.http import client_for

# Room for a model's reasoning.
_MAX_TOKENS = 2048
_MOST_RETRIES = 3
_MOST_BYTES = 2 * 10**6
_LONGEST_PAUSE = 3600
# Local servers take any word as a key, such as "ollama", and an answer may hold that word.
_SHORTEST_SECRET = 8
_MOST_CHARACTERS = 300
_SHORTER = "Now give only your final answer, whole and with no explanation."
# What a model makes of a long refusal, when it is asked for the answer in it.
_NOTHING = r"n/?a|unknown|no answer|not applicable|(cannot|can't|unable to) .*"
_TOO_SLOW = "it did not answer in time"
Part = dict[str, Any]
_Messages = list[dict[str, Any]]


class Chat:
    """Threads may share it."""

    def __init__(self, model: ServedModel, meter: Meter | None = None) -> None:
        self.model, self._meter = model, meter or Meter()
        self._key = os.environ.get(model.key, "").strip() if model.key else ""
        # The library would otherwise send what it finds in OPENAI_* variables, and follow redirects.
        self._client = openai.OpenAI(
            base_url=model.base_url,
            api_key=self._key,
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            http_client=client_for(model.base_url, timeout=10),
            max_retries=0,
        )
        # What the server has told us: the parameters that it does not take, and when to call again.
        self._refused: set[str] = set()
        self._not_before = 0.0

    def say(self, parts: Sequence[Part], text: str, seconds: float, top_logprobs: int = 0) -> Reply:
        """One turn of any images and sounds, and a text. The reply may be long."""
        content = [*parts, {"type": "text", "text": text}] if parts else text
        more = {"logprobs": True, "top_logprobs": top_logprobs} if top_logprobs else {}
        return self._key_failure() or self._with_retries(
            [{"role": "user", "content": content}], {"temperature": 0, **more}, time.monotonic() + seconds
        )

    def ask(self, prompt: str, image_url: str | None, seconds: float, sampled: bool = False) -> Reply:
        """A failure is returned, not raised. `sampled` is for one of several answers to a question."""
        started, usual = time.monotonic(), {"temperature": 1 if sampled else 0}
        content = [image_part(image_url), {"type": "text", "text": prompt}] if image_url else prompt
        messages: _Messages = [{"role": "user", "content": content}]
        reply = self._key_failure() or self._with_retries(messages, usual, started + seconds)
        # One that fits is shown whole, since the shorter one might lack what made it right.
        if len(reply.answer) > _MOST_CHARACTERS:
            messages += [
                {"role": "assistant", "content": reply.answer},
                {"role": "user", "content": _SHORTER},
            ]
            reply = _joined(reply, self._with_retries(messages, usual, started + seconds))
            if len(reply.answer) > _MOST_CHARACTERS or re.fullmatch(_NOTHING, reply.answer):
                reply.answer, reply.failure, reply.detail = "", "rambling", "it gives no short answer"
        texts = {name: self._storable(value) for name, value in reply if isinstance(value, str)}
        return reply.model_copy(update=texts | {"prompt": prompt, "seconds": time.monotonic() - started})

    def _key_failure(self) -> Reply | None:
        if self.model.key and not self._key:
            return Reply(failure="key", detail=f"its key's variable, {self.model.key}, is not set")
        if not re.fullmatch("[!-~]*", self._key):
            return Reply(failure="key", detail=f"{self.model.key} holds a character that no key has")
        return None

    def _with_retries(self, messages: _Messages, usual: dict[str, Any], deadline: float) -> Reply:
        reply, retries = Reply(failure="busy", detail="its server has asked us to wait"), 0
        start_at = 0.0
        while (start_at := max(start_at, self._not_before, time.monotonic())) < deadline:
            time.sleep(max(0, start_at - time.monotonic()))
            if self._not_before > start_at:
                continue
            if not self._meter.admits_a_call():
                return _with_tokens_of(
                    reply, Reply(failure="quota", detail="the limit on its calls is reached")
                )
            parameters = self._parameters(usual)
            latest = self._send(messages, parameters, deadline)
            self._meter.add(latest)
            reply = _with_tokens_of(reply, latest)
            if reply.failure == "rejected" and (refused := _named_in(reply.detail, parameters)):
                self._refused.add(refused)
            elif reply.failure not in PASSING or retries == _MOST_RETRIES:
                break
            else:
                start_at = time.monotonic() + 2**retries * random.uniform(0.25, 0.5)
                retries += self._not_before < start_at
        return reply

    def _parameters(self, usual: dict[str, Any]) -> dict[str, Any]:
        # Ollama reads only `max_tokens`, and OpenAI's reasoning models refuse it.
        parameters: dict[str, Any] = {**usual, **self.model.parameters}
        if not any(name in parameters for name in TOKEN_LIMITS):
            parameters["max_tokens"] = _MAX_TOKENS
        if "max_tokens" in self._refused and "max_tokens" in parameters:
            parameters.setdefault("max_completion_tokens", parameters["max_tokens"])
        return {
            name: value
            for name, value in parameters.items()
            if value is not None and name not in self._refused
        }

    def _send(self, messages: Any, parameters: dict[str, Any], deadline: float) -> Reply:
        seconds, body = max(0.01, deadline - time.monotonic()), b""
        try:
            with self._client.chat.completions.with_streaming_response.create(
                model=self.model.model,
                messages=messages,
                extra_body=parameters,
                timeout=httpx.Timeout(seconds, connect=min(5, seconds)),
            ) as response:
                # A server that sends spaces to keep the connection open would never time out.
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:
                        return Reply(failure="too_slow", detail=_TOO_SLOW)
                    if len(body) > _MOST_BYTES:
                        return Reply(failure="rambling", detail="its reply is too long")
        except openai.APIStatusError as error:
            reply = read_error(error.status_code, self._storable(error.response.text))
            if reply.failure in PASSING:
                until = time.monotonic() + _retry_after(error.response.headers)
                self._not_before = max(self._not_before, until)
            return reply
        except (openai.APIError, httpx.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIError) else error
            if isinstance(cause, httpx.ReadTimeout | httpx.WriteTimeout):
                return Reply(failure="too_slow", detail=_TOO_SLOW)
            return Reply(failure="unreachable", detail=f"its address does not answer ({cause})")
        limit = next((parameters[name] for name in TOKEN_LIMITS if name in parameters), None)
        return read_completion(self._storable(body.decode(errors="replace")), limit)

    def _storable(self, text: str) -> str:
        """A server may repeat the key, and a database cannot hold every character."""
        if len(self._key) >= _SHORTEST_SECRET:
            text = re.sub(re.escape(self._key), "[key]", text, flags=re.IGNORECASE)
        return text.replace("\0", "").encode(errors="replace").decode()


def image_part(url: str) -> Part:
    return {"type": "image_url", "image_url": {"url": url}}


def _named_in(detail: str, parameters: dict[str, Any]) -> str | None:
    """The parameter that a server does not take. A limit that is only too high is not one."""
    if "temperature" in parameters and "temperature" in detail.lower():
        return "temperature"
    unsupported = re.search("(?i)unsupported|not supported|unknown|unrecognized|not permitted", detail)
    return "max_tokens" if "max_tokens" in parameters and "max_tokens" in detail and unsupported else None


def _retry_after(headers: httpx.Headers) -> float:
    """In seconds, from a number or a date."""
    given = headers.get("Retry-After", "")
    with suppress(ValueError):
        return min(float(given), _LONGEST_PAUSE)
    with suppress(ValueError, TypeError):
        return min((parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds(), _LONGEST_PAUSE)
    return 0


def _with_tokens_of(earlier: Reply, reply: Reply) -> Reply:
    """A call that has failed or been followed up is paid for too."""
    if earlier.input_tokens is not None:
        reply.input_tokens = earlier.input_tokens + (reply.input_tokens or 0)
        reply.output_tokens = (earlier.output_tokens or 0) + (reply.output_tokens or 0)
    return reply


def _joined(first: Reply, second: Reply) -> Reply:
    return _with_tokens_of(first, second).model_copy(
        update={
            "text": f"{first.text}\n\n[{_SHORTER}]\n\n{second.text}",
            "reasoning": f"{first.reasoning}\n\n{second.reasoning}".strip(),
            "served_name": first.served_name,
        }
    )
