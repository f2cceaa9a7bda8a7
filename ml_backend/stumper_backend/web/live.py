"""The routes that the plugin calls for a study's writers."""

import time
from concurrent.futures import Future
from functools import partial

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field
from werkzeug.exceptions import GatewayTimeout

from stumper._home import STORED_NAME
from stumper._models import MAX_QUESTION_LENGTH
from stumper._validation import validate
from stumper_backend import pictures
from stumper_backend.engine.pool import Loaded
from stumper_backend.engine.questions import Picture
from stumper_backend.web.service import Service

_IDLE_SECONDS = 60


class _Load(BaseModel):
    model: str


class _OnImage(BaseModel):
    # Only the name of a file in the store, never a path.
    image: str = Field(pattern=f"^{STORED_NAME}$")


class _Keep(BaseModel):
    models: list[str]


class _Prepare(_Keep, _OnImage):
    pass


class _Question(_Load, _OnImage):
    question: str = Field(min_length=1, max_length=MAX_QUESTION_LENGTH)
    wait_seconds: float = Field(gt=0, le=600)


def routes(service: Service) -> Blueprint:
    live = Blueprint("live", __name__)

    @live.post("/load")
    def load() -> ResponseReturnValue:
        loading = service.pool.model(validate(_Load, request.json).model, retry=True)
        if not loading.done():
            return {"state": "loading"}
        if error := loading.exception():
            return {"state": "failed", "detail": str(error)}
        return {"state": "ready", "model_version": loading.result().version}

    @live.post("/keep")
    def keep() -> ResponseReturnValue:
        """Loads the models that running studies use, and frees those that have been replaced."""
        for name in validate(_Keep, request.json).models:
            service.pool.model(name)
        service.runner.forget(service.pool.drop_unwanted(_IDLE_SECONDS))
        return {}, 202

    def encode(picture: Picture, loading: Future[Loaded]) -> None:
        if not loading.exception():
            service.runner.prepare(loading.result().model, picture)

    @live.post("/prepare")
    def prepare() -> ResponseReturnValue:
        asked = validate(_Prepare, request.json)
        picture = pictures.stored(service.home, asked.image)
        for name in asked.models:
            service.pool.model(name).add_done_callback(partial(encode, picture))
        return {}, 202

    @live.post("/answer")
    def answer() -> ResponseReturnValue:
        asked = validate(_Question, request.json)
        picture, deadline = pictures.stored(service.home, asked.image), time.monotonic() + asked.wait_seconds
        try:
            with service.place_in_queue():
                loaded = service.pool.model(asked.model).result(asked.wait_seconds)
                answering = service.runner.ask(loaded.model, picture, asked.question)
                try:
                    text = answering.result(deadline - time.monotonic()).text
                finally:
                    # If nobody waits for it any more, it must not hold up those who do.
                    answering.cancel()
        except TimeoutError:
            raise GatewayTimeout("the model did not answer in time") from None
        return {"answer": text, "model_version": loaded.version}

    return live
