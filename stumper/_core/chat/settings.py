"""What a study file, or a command's options, may say of a served model."""

import hashlib
import ipaddress
import json
import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, JsonValue, field_validator

from stumper._core.errors import InputError
from stumper._core.validation import OPEN, Strict, validate

KEY_PREFIX = "STUMPER_KEY_"
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
QUESTION = "{question}"
USUAL_PROMPT = f"{QUESTION}\nGive a very brief answer: a single word or a short phrase."
_SET_BY_STUMPER = ("model", "messages", "stream", "n")
_Name = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f]*$")]


class Price(Strict):
    input: float = Field(ge=0, description="For a million tokens that it reads.")
    output: float = Field(ge=0, description="For a million tokens that it writes, reasoning included.")

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 10**6


class ServedModel(Strict):
    model: _Name = Field(description="The name that its server knows it by.")
    base_url: str = Field(description="The API's address, which usually ends in `/v1`.")
    key: Annotated[str | None, OPEN] = Field(
        default=None,
        description=f"The variable that holds its key. The name must start with `{KEY_PREFIX}`.",
    )
    name: Annotated[_Name | None, OPEN] = Field(
        default=None, description="What reports and exports call it, in place of `model`."
    )
    prompt: str = Field(
        default=USUAL_PROMPT,
        max_length=10_000,
        pattern=r"^[^\x00]*$",
        description=f"What it is sent with the image. Without `{QUESTION}` in it, the question comes first.",
    )
    parameters: dict[str, JsonValue] = Field(
        default={}, description="Further fields of each request. One that is `null` is left out."
    )
    calls_at_once: int = Field(default=8, ge=1, le=256, description="The most calls in flight.")
    price: Annotated[Price | None, OPEN] = Field(default=None, description="In the currency of `pay`.")

    # No message here repeats the value, which may be a key.
    @field_validator("key", mode="before")
    @classmethod
    def _names_a_variable(cls, key: object) -> object:
        is_open = str(key).strip().lower() in ("", "~", "null", "none")
        if not is_open and not re.fullmatch(rf"{KEY_PREFIX}[A-Za-z0-9_]{{1,80}}", str(key).strip()):
            raise ValueError(
                f"give the name of a variable that starts with {KEY_PREFIX}, and never the key itself"
            )
        return key

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        if re.search("[@?#]", url):
            raise ValueError("it must hold no password or query; name the key's variable in `key`")
        with suppress(ValueError):
            parts = urlsplit(url)
            is_one_word = url.isprintable() and " " not in url
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_one_word:
                return url.rstrip("/").removesuffix("/chat/completions")
        raise ValueError("it must look like http://localhost:8000/v1")

    @field_validator("parameters")
    @classmethod
    def _leaves_the_request_alone(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in parameters if name in _SET_BY_STUMPER]:
            raise ValueError(f"Stumper sets {taken[0]} itself")
        if any(re.search("api.?key|authorization|headers", name.lower()) for name in parameters):
            raise ValueError("they must hold no key; name its variable in `key`")
        return parameters

    @property
    def version(self) -> str:
        """Exports show it, so it holds no address or path. Another prompt makes another version."""
        # An answer that was not cut off is the same under any limit.
        parameters = {name: value for name, value in self.parameters.items() if name not in TOKEN_LIMITS}
        facts = json.dumps([self.model, self.prompt, parameters], sort_keys=True)
        return f"{self.name or without_path(self.model)}@api-{hashlib.sha256(facts.encode()).hexdigest()[:6]}"

    @property
    def max_tokens(self) -> object:
        return next((self.parameters[name] for name in TOKEN_LIMITS if name in self.parameters), None)

    @property
    def outside_host(self) -> str | None:
        """Its host, unless that is this machine."""
        host = urlsplit(self.base_url).hostname or ""
        with suppress(ValueError):
            return None if ipaddress.ip_address(host).is_loopback else host
        return None if host == "localhost" else host

    def prompt_for(self, question: str) -> str:
        if QUESTION in self.prompt:
            return self.prompt.replace(QUESTION, question)
        return f"{question}\n{self.prompt}".strip()


def _served_or_name(value: object) -> object:
    """pydantic's own message for a union would name both of its sides, and repeat the value."""
    if isinstance(value, dict):
        try:
            return validate(ServedModel, value)
        except InputError as error:
            raise ValueError(str(error)) from None
    if not isinstance(value, ServedModel) and not (isinstance(value, str) and value.strip()):
        raise ValueError("give a model's name, or its `model` and `base_url`")
    return value


# A model that is loaded here, by its name, or one that is served.
AnyModel = Annotated[ServedModel | str, BeforeValidator(_served_or_name)]


def id_of(model: ServedModel | str) -> str:
    return model if isinstance(model, str) else model.version


def served_model(model: object, base_url: str | None, key: str | None) -> ServedModel | None:
    """From a command's options, or from a mapping of all its settings. Nothing for a model's plain name."""
    if isinstance(model, Mapping):
        if base_url or key:
            raise InputError("give base_url and key with the model's other settings")
        return validate(ServedModel, dict(model))
    if base_url is None:
        if key is not None:
            raise InputError("a key goes with a base URL")
        return None
    if not model:
        raise InputError("a base URL goes with the name of a model that is served there")
    return validate(ServedModel, {"model": str(model), "base_url": base_url, "key": key})


def without_path(name: str) -> str:
    """Local servers name a model by its file or folder."""
    is_path = re.match(r"[/~.\\]|[A-Za-z]:[/\\]", name) or name.endswith(".gguf")
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1] if is_path else name


def warn_of_leaving(models: Iterable[ServedModel | str], what: str = "Images and questions") -> None:
    served = (model for model in models if isinstance(model, ServedModel))
    hosts = dict.fromkeys(host for model in served if (host := model.outside_host))
    if hosts:
        logging.getLogger("stumper").warning("%s will leave the machine, for %s.", what, " and ".join(hosts))
