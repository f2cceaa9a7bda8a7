"""The routes that the plugin calls for a study's writers."""

import time
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field
from werkzeug.exceptions import GatewayTimeout

from stumper._api.calls import CallsWanted, LoadWanted
from stumper._core.validation import STORED_NAME, validate
from stumper._kinds.clips.masking import LiveQuestion
from stumper_backend import pictures
from stumper_backend.answers import ImageSource
from stumper_backend.engine.pool import Loaded
from stumper_backend.models.memory import release_memory
from stumper_backend.web.calls import Calls
from stumper_backend.web.proofs import Proofs
from stumper_backend.web.service import Service

_IDLE_SECONDS = 60
_MOST_CALLS_BYTES = 8 * 10**6


class _Keep(BaseModel):
    models: list[str]


class _Prepare(_Keep):
    # Only the name of a file in the store, never a path.
    image: str = Field(pattern=f"^{STORED_NAME}$")


def routes(service: Service) -> Blueprint:
    live, calls, proofs = Blueprint("live", __name__), Calls(service), Proofs()

    @live.post("/load")
    def load() -> ResponseReturnValue:
        wanted = validate(LoadWanted, request.json)
        if isinstance(wanted.model, str):
            loading = service.pool_of(wanted.model).model(wanted.model, retry=True)
        else:
            loading = proofs.of(wanted.model, wanted.needs_sight)
        if not loading.done():
            return {"state": "loading"}
        if error := loading.exception():
            return {"state": "failed", "detail": str(error)}
        return {"state": "ready", "model_version": loading.result().version}

    @live.post("/device")
    def device() -> ResponseReturnValue:
        return dict(service.device)

    @live.post("/keep")
    def keep() -> ResponseReturnValue:
        """Loads the models that running studies use, and frees those that have been replaced."""
        for name in validate(_Keep, request.json).models:
            service.pool_of(name).model(name)
        if unwanted := service.pool.drop_unwanted(_IDLE_SECONDS):
            service.runner.forget(unwanted)
        if service.masked.drop_unwanted(_IDLE_SECONDS):
            release_memory()
        return {}, 202

    def encode(picture: ImageSource, loading: Future[Loaded[Any]]) -> None:
        if not loading.exception():
            service.runner.prepare(loading.result().model, picture)

    @live.post("/prepare")
    def prepare() -> ResponseReturnValue:
        asked = validate(_Prepare, request.json)
        picture = pictures.stored(service.home, asked.image)
        for name in asked.models:
            service.pool.model(name).add_done_callback(partial(encode, picture))
        return {}, 202

    @live.post("/calls")
    def exchange() -> ResponseReturnValue:
        # Each call of a panel comes with its model's prompt.
        request.max_content_length = _MOST_CALLS_BYTES
        wanted = validate(CallsWanted, request.json)
        with service.place_in_queue() if wanted.hold_seconds else nullcontext():
            return calls.exchange(wanted).model_dump(exclude_defaults=True)

    @live.post("/masks")
    def masks() -> ResponseReturnValue:
        sent = validate(LiveQuestion, request.json)
        weights = service.home.weights(str(sent.run), sent.half) if sent.half else None
        deadline = time.monotonic() + sent.wait_seconds
        try:
            with service.place_in_queue():
                loaded = service.masked.model(sent.model).result(sent.wait_seconds)
                scoring = loaded.model.ask(sent.asked, weights)
                try:
                    scores = scoring.result(deadline - time.monotonic())
                finally:
                    # If nobody waits for it any more, it must not hold up those who do.
                    scoring.cancel()
        except TimeoutError:
            raise GatewayTimeout("the model did not answer in time") from None
        return scores.model_copy(update={"usage": loaded.model.meter.take()}).model_dump()

    return live
