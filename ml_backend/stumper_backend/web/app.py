"""The app."""

import hmac
import logging
import os
from importlib import import_module

from flask import Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import HTTPException, Unauthorized

from stumper._core.chat.settings import served_model
from stumper._core.credentials import required_secret
from stumper._core.errors import InputError, StumperError
from stumper._core.freeze_gc import freeze_gc
from stumper._core.home import Home
from stumper._core.model_names import BLIP
from stumper._core.models import runs_local_models
from stumper_backend.studio.media import Media
from stumper_backend.web import live, protocol
from stumper_backend.web.service import Service


def create_app(service: Service | None = None) -> Flask:
    secret = required_secret("STUMPER_BACKEND_SECRET").encode()
    service = service or Service(Home.from_environment())
    if runs_local_models():
        # Later, this import would stall /health for seconds.
        with freeze_gc():
            import_module("stumper_backend.engine.loader")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("stumper_backend").setLevel(logging.INFO)
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 64_000
    app.register_blueprint(live.routes(service))
    name, base_url, key = (
        os.environ.get(f"STUMPER_BACKEND_{part}") or None for part in ("MODEL", "BASE_URL", "KEY")
    )
    model = served_model(name, base_url, key) or name or BLIP
    app.register_blueprint(protocol.routes(service, model, Media.from_environment()))

    @app.before_request
    def authenticate() -> None:
        given = (request.authorization and request.authorization.password) or ""
        if request.endpoint != "health" and not (given and hmac.compare_digest(given.encode(), secret)):
            raise Unauthorized(
                "the backend's secret is missing or wrong", www_authenticate=WWWAuthenticate("basic")
            )

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "UP"}

    @app.errorhandler(StumperError)
    def failure(error: StumperError) -> ResponseReturnValue:
        return {"detail": str(error)}, 400 if isinstance(error, InputError) else 500

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> ResponseReturnValue:
        # Flask logs any other exception and passes it on as a plain 500, with no traceback.
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        return {"detail": error.description}, error.code or 500, headers

    return app
