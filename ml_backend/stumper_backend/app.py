import hmac
import os

from flask import Flask, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field
from werkzeug.exceptions import GatewayTimeout, HTTPException, NotFound, Unauthorized

from stumper import InputError
from stumper._home import Home
from stumper._validation import validate
from stumper_backend.pool import Pool


class _Load(BaseModel):
    model: str


class _Question(_Load):
    # Only the name of a file in the store, never a path.
    image: str = Field(pattern=r"^[0-9a-f]{64}\.(jpg|png)$")
    question: str = Field(min_length=1, max_length=2000)
    wait_seconds: float = Field(gt=0, le=600)


def create_app() -> Flask:
    app, pool, home = Flask(__name__), Pool(), Home.from_environment()
    app.config["MAX_CONTENT_LENGTH"] = 64_000
    secret = os.environ["STUMPER_BACKEND_SECRET"].encode()

    @app.before_request
    def authenticate() -> None:
        given = (request.authorization and request.authorization.password) or ""
        if request.endpoint != "health" and not (given and hmac.compare_digest(given.encode(), secret)):
            raise Unauthorized("the backend's secret is missing or wrong")

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "UP"}

    @app.post("/load")
    def load() -> ResponseReturnValue:
        name = validate(_Load, request.json).model
        model = pool.model(name)
        if not model.done():
            return {"state": "loading"}
        if error := model.exception():
            return {"state": "failed", "detail": (str(error).strip() or repr(error)).splitlines()[0]}
        return {"state": "ready", "model_version": model.result().version}

    @app.post("/answer")
    def answer() -> ResponseReturnValue:
        asked = validate(_Question, request.json)
        if not (image := home.medium(asked.image)).exists():
            raise NotFound("the file store has no such image")
        try:
            text, version = pool.answer(asked.model, image, asked.question, asked.wait_seconds)
        except TimeoutError:
            raise GatewayTimeout("the model did not answer in time") from None
        return {"answer": text, "model_version": version}

    @app.errorhandler(InputError)
    def bad_request(error: InputError) -> ResponseReturnValue:
        return {"detail": str(error)}, 400

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> ResponseReturnValue:
        # Flask logs any other exception and passes it on as a plain 500, with no traceback.
        return {"detail": error.description}, error.code or 500

    return app
