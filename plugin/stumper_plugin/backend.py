"""Calls to the ML backend."""

import threading
from contextlib import suppress
from functools import cache
from typing import Any

import httpx
from django.conf import settings

from stumper import InputError, ServerError
from stumper._http import client_for


class ModelTooSlow(Exception):
    pass


@cache
def _client() -> httpx.Client:
    client = client_for(settings.STUMPER_BACKEND_URL, timeout=5)
    client.auth = ("stumper", settings.STUMPER_BACKEND_SECRET)
    return client


def _post(path: str, body: dict[str, Any], timeout: float) -> dict[str, Any]:
    try:
        response = _client().post(path, json=body, timeout=timeout)
        if response.status_code in (httpx.codes.GATEWAY_TIMEOUT, httpx.codes.SERVICE_UNAVAILABLE):
            raise ModelTooSlow
        reply: dict[str, Any] = response.json()
    except httpx.TimeoutException:
        raise ModelTooSlow from None
    except (httpx.HTTPError, ValueError) as error:
        raise ServerError(f"the ML backend does not answer ({error})") from None
    if response.is_error:
        raise ServerError(f"the ML backend failed: {reply.get('detail')}")
    return reply


def _post_in_time(path: str, body: dict[str, Any]) -> dict[str, Any]:
    try:
        return _post(path, body, timeout=5)
    except ModelTooSlow:
        raise ServerError("the ML backend does not answer in time") from None


def loaded_version(model: str) -> str | None:
    """Starts loading a model if need be, and gives nothing until it is ready."""
    found = _post_in_time("/load", {"model": model})
    if found["state"] == "failed":
        raise InputError(found["detail"])
    return found.get("model_version")


def keep(models: list[str]) -> None:
    """The backend loads these, and frees any other that goes unused."""
    _post_in_time("/keep", {"models": models})


def prepare(models: list[str], image: str) -> None:
    """Has an image encoded before its first question. Nothing waits for that, or depends on it."""

    def send() -> None:
        with suppress(ServerError, ModelTooSlow):
            _post("/prepare", {"models": models, "image": image}, timeout=2)

    threading.Thread(target=send, daemon=True).start()


def answer(model: str, image: str, question: str, timeout: float) -> dict[str, Any]:
    """Returns the `answer` and the `model_version` that gave it."""
    body = {"model": model, "image": image, "question": question, "wait_seconds": timeout}
    return _post("/answer", body, timeout)


def pre_annotations(forests: str, tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Label Studio's own call, with the forests' digest as its context. A task with no prediction gets []."""
    try:
        return list(
            _post("/predict", {"tasks": tasks, "params": {"context": {"forests": forests}}}, 20)["results"]
        )
    except ModelTooSlow:
        raise ServerError("the ML backend does not answer in time") from None
