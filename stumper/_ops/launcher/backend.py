"""Starts the ML backend, for `up` or on its own."""

import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import httpx
from rich.console import Console

from stumper._api.calls import LONGEST_WAIT_SECONDS, CallsNews, CallsWanted, LoadWanted, NewCall
from stumper._api.connection import Connection
from stumper._core.chat.replies import NoAnswer
from stumper._core.chat.settings import ServedModel, id_of
from stumper._core.errors import InputError, ServerError
from stumper._core.home import Home
from stumper._core.http import client_for
from stumper._core.models import MOST_WAITING, cache_bytes, wanted_device
from stumper._ops.launcher.ports import free_port, healthy, reachable_url
from stumper._ops.launcher.supervisor import GUNICORN, Child, Supervisor, interrupt_on_signals
from stumper._output.progress import step


def start_backend(
    supervisor: Supervisor, host: str, port: int, app: str = "stumper_backend.web.app", name: str = "backend"
) -> Child:
    # A wrong setting gets a sentence here, and would get a traceback there.
    wanted_device()
    cache_bytes()
    # One process holds the weights, and batches everyone's questions.
    options = (f"--bind={host}:{port}", "--workers=1", f"--threads={MOST_WAITING + 16}")
    return supervisor.start(name, *GUNICORN, *options, f"{app}:create_app()")


@contextmanager
def backend_alone(
    supervisor: Supervisor, host: str, port: int, secret: str, timeout: float, **options: str
) -> Iterator[tuple[httpx.Client, Child]]:
    """Runs a supervisor with the backend as its only child. Yields once it answers, with a signed client."""
    url = reachable_url(host, port)
    try:
        child = start_backend(supervisor, host, port, **options)
        supervisor.wait_until(lambda: healthy(f"{url}/health"), child)
        with client_for(url, timeout) as client:
            client.auth = ("stumper", secret)
            yield client, child
    finally:
        supervisor.stop()


def device_of(url: str, secret: str) -> str:
    with client_for(url, timeout=60) as client:
        return f"Device: {client.post('/device', auth=('stumper', secret)).json()['detail']}"


def load_soon(url: str, secret: str, models: Sequence[str]) -> None:
    """Whoever needs them asks again, and is told of any failure."""
    with suppress(httpx.HTTPError), client_for(url, timeout=60) as client:
        while not healthy(f"{url}/health"):
            time.sleep(0.2)
        client.post("/keep", json={"models": list(models)}, auth=("stumper", secret))


def wait_for_model(client: httpx.Client, model: ServedModel | str) -> str:
    """Returns its version."""
    while True:
        try:
            reply = client.post("/load", json=LoadWanted(model=model).model_dump()).json()
        except httpx.HTTPError as error:
            raise ServerError(f"the ML backend stopped while it loaded {id_of(model)} ({error})") from None
        if reply["state"] == "failed":
            raise InputError(reply["detail"])
        if reply["state"] == "ready":
            return str(reply["model_version"])
        time.sleep(0.2)


def ask_and_wait(client: httpx.Client, model: str, image: str, question: str) -> str:
    """One call, made as the plugin makes it."""
    call = NewCall(model=model, image=image, question=question, seconds=LONGEST_WAIT_SECONDS)
    wanted = CallsWanted(start={uuid.uuid4().hex: call}, hold_seconds=LONGEST_WAIT_SECONDS)
    news = CallsNews.model_validate(client.post("/calls", json=wanted.model_dump()).raise_for_status().json())
    [reply] = news.replies.values()
    if reply.failure:
        raise NoAnswer(reply)
    return reply.answer


@dataclass(frozen=True)
class Standalone:
    url: str
    model_version: str
    where_secret: str
    supervisor: Supervisor


@contextmanager
def standalone(
    home: Home, console: Console, model: ServedModel | str, host: str, port: int
) -> Iterator[Standalone]:
    _check_label_studio(console)
    home.make()
    port, given = free_port(host, port), os.environ.get("STUMPER_BACKEND_SECRET")
    url, secret = reachable_url(host, port), given or home.keys()["backend_secret"]
    own = {"STUMPER_HOME": str(home.path), "STUMPER_BACKEND_SECRET": secret, **_variables_for(model)}
    supervisor = Supervisor(home.logs, {**os.environ, **own}, console.print)
    interrupt_on_signals()
    with ExitStack() as cleanup:
        with step(console, f"Loading {id_of(model)}"):
            alone = backend_alone(supervisor, host, port, secret, 60, name=f"backend-{port}")
            client, _ = cleanup.enter_context(alone)
            version = wait_for_model(client, model)
        console.print(device_of(url, secret))
        where = "STUMPER_BACKEND_SECRET" if given else f"backend_secret in {home.secrets}"
        yield Standalone(url, version, where, supervisor)


def _variables_for(model: ServedModel | str) -> dict[str, str]:
    values = (model, "", "") if isinstance(model, str) else (model.model, model.base_url, model.key or "")
    names = ("STUMPER_BACKEND_MODEL", "STUMPER_BACKEND_BASE_URL", "STUMPER_BACKEND_KEY")
    return dict(zip(names, values, strict=True))


def _check_label_studio(console: Console) -> None:
    """With a wrong key the backend would connect, and then give no predictions."""

    url, key = os.environ.get("LABEL_STUDIO_URL", ""), os.environ.get("LABEL_STUDIO_API_KEY")
    if not (url.startswith(("http://", "https://")) and key):
        raise InputError(
            "set LABEL_STUDIO_URL (such as http://localhost:8080) and LABEL_STUDIO_API_KEY "
            "(a personal access token), so that the backend can fetch images from that Label Studio"
        )
    try:
        with Connection(url, key).streaming("/api/current-user/whoami", timeout=20):
            pass
    except ServerError as error:
        console.print(f"Warning: {error} Until it answers, tasks get no predictions.")
