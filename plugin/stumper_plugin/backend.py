"""Calls to the ML backend, which may have several replicas."""

import hashlib
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, cast

import httpx
from django.conf import settings

from stumper import InputError, ServerError
from stumper._api.calls import CallsNews, CallsWanted, LoadWanted
from stumper._api.studies import Finding
from stumper._core.chat.settings import ServedModel
from stumper._core.http import client_for
from stumper_plugin.errors import no_answer

logger = logging.getLogger(__name__)


class ModelTooSlow(Exception):
    pass


class Unreachable(ServerError):
    """No replica answers, which may be for a while only."""


def replicas() -> list[str]:
    """A name with several addresses, as docker-compose gives a scaled service, stands for them all."""
    urls = []
    for url in map(httpx.URL, settings.STUMPER_BACKEND_URL.replace(",", " ").split()):
        addresses = []
        with suppress(OSError):
            addresses = sorted(set(socket.gethostbyname_ex(url.host)[2])) if url.scheme == "http" else []
        urls += [url.copy_with(host=address) for address in addresses] if addresses[1:] else [url]
    return list(map(str, urls))


@cache
def _client(replica: str) -> httpx.Client:
    client = client_for(replica, timeout=5)
    client.auth = ("stumper", settings.STUMPER_BACKEND_SECRET)
    return client


def _post(replica: str, path: str, body: dict[str, Any], timeout: float) -> dict[str, Any]:
    try:
        response = _client(replica).post(path, json=body, timeout=httpx.Timeout(timeout, connect=2))
        if response.status_code in (httpx.codes.GATEWAY_TIMEOUT, httpx.codes.SERVICE_UNAVAILABLE):
            raise ModelTooSlow
        reply: dict[str, Any] = response.json()
    except httpx.ReadTimeout:
        raise ModelTooSlow from None
    except (httpx.HTTPError, ValueError) as error:
        raise Unreachable(f"the ML backend does not answer ({error})") from None
    if response.is_error:
        raise ServerError(f"the ML backend failed: {reply.get('detail')}")
    return reply


def to_one(key: str, path: str, body: dict[str, Any], timeout: float) -> dict[str, Any]:
    """One key keeps to one replica, which has its image encoded. If that is gone, the next stands in."""
    failure = Unreachable("no ML backend is set")
    for replica in sorted(
        replicas(), key=lambda replica: hashlib.sha256(f"{replica} {key}".encode()).digest()
    ):
        try:
            return _post(replica, path, body, timeout)
        except Unreachable as error:
            failure = error
    raise failure


def _to_all(path: str, body: dict[str, Any]) -> list[dict[str, Any]]:
    """The replies of those that answer, of which there must be one."""
    replies, failure = [], Unreachable("no ML backend is set")
    for replica in replicas():
        try:
            replies.append(_post(replica, path, body, timeout=5))
        except Unreachable as error:
            failure = error
        except ModelTooSlow:
            failure = Unreachable("the ML backend does not answer in time")
    if not replies:
        raise failure
    return replies


def loaded_version(model: ServedModel | str, needs_sight: bool = True) -> str | None:
    """Starts loading a model, or trying a served one, and gives nothing until it is ready everywhere."""
    replies = _to_all("/load", LoadWanted(model=model, needs_sight=needs_sight).model_dump())
    if failed := [reply for reply in replies if reply["state"] == "failed"]:
        raise InputError(failed[0]["detail"])
    if None in (versions := {reply.get("model_version") for reply in replies}):
        return None
    if len(versions) > 1:
        raise InputError(
            f"the ML backends hold different copies of {model}: {', '.join(sorted(map(str, versions)))}"
        )
    return versions.pop()


def devices() -> list[Finding]:
    """Of the replicas that answer. Those that agree give one."""
    try:
        replies = _to_all("/device", {})
    except ServerError:
        return []
    return list({reply["detail"]: cast(Finding, reply) for reply in replies}.values())


def keep(models: list[str]) -> None:
    """The backend loads these, and frees any other that goes unused."""
    _to_all("/keep", {"models": models})


def in_passing(call: Callable[[], object]) -> None:
    """Nothing waits for it, or depends on it."""

    def send() -> None:
        with suppress(ServerError, ModelTooSlow):
            call()

    threading.Thread(target=send, daemon=True).start()


def prepare(models: list[str], image: str) -> None:
    """Has an image encoded before its first question."""
    if models:
        in_passing(lambda: to_one(image, "/prepare", {"models": models, "image": image}, timeout=2))


def exchange(route: str, wanted: CallsWanted) -> CallsNews:
    body = wanted.model_dump()
    return CallsNews.model_validate(to_one(route, "/calls", body, wanted.hold_seconds + 10))


@contextmanager
def for_a_try(model: str) -> Iterator[None]:
    """Turns a model's failure into what its writer is told."""
    try:
        yield
    except ModelTooSlow:
        raise no_answer("The model", too_slow=True) from None
    except ServerError as error:
        logger.error("No answer from %s: %s", model, error)
        raise no_answer("The model", too_slow=False) from None


def model_warnings(models: dict[str, str]) -> list[str]:
    """Takes what a manager calls each model, by its name in the backend."""
    warnings = []
    for model, title in models.items():
        try:
            if not loaded_version(model):
                warnings.append(f"The {title} is still loading.")
        except InputError as error:
            warnings.append(f"Writers get no answers: {error}")
        except ServerError as error:
            return [f"Writers get no answers: {error}."]
    return warnings


def pre_annotations(forests: str, tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Label Studio's own call, with the forests' digest as its context. A task with no prediction gets []."""
    try:
        return list(
            to_one(forests, "/predict", {"tasks": tasks, "params": {"context": {"forests": forests}}}, 20)[
                "results"
            ]
        )
    except ModelTooSlow:
        raise Unreachable("the ML backend does not answer in time") from None
