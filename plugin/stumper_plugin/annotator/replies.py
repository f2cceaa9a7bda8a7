"""How annotators' views take requests and refuse them."""

import json
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from stumper import InputError, ServerError, StumperError
from stumper._core.validation import Model, validate
from stumper_plugin.annotator import pace
from stumper_plugin.errors import as_reply

logger = logging.getLogger(__name__)

MAX_BODY = 20_000
_CANNOT_SAVE = "The server cannot save right now. What you typed is kept: please try again in a moment."

View = Callable[..., HttpResponseBase]


def notice(request: HttpRequest, page: str, status: int = 200, /, **context: object) -> HttpResponse:
    response = render(request, f"stumper/{page}.html", context, status=status)
    add_never_cache_headers(response)
    return response


def refusal(request: HttpRequest, page: str, detail: str, **context: object) -> HttpResponse:
    if "text/html" in request.headers.get("Accept", ""):
        return notice(request, page, 403, **context)
    return JsonResponse({"code": page, "detail": detail}, status=403)


def refuse(request: HttpRequest) -> HttpResponse:
    return refusal(request, "forbidden", "Annotators can reach only their own task.")


def signed_out(request: HttpRequest) -> HttpResponse:
    return refusal(request, "signed_out", "You are signed out. Open your personal link again.")


def only(method: str) -> Callable[[Callable[..., Any]], View]:
    """Allows one method. A view may return plain data, which is sent as JSON, and raise Stumper's errors."""

    def decorate(view: Callable[..., Any]) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            # Another site's page cannot send JSON here with our cookie, which stops forged requests.
            if request.method != method or (method == "POST" and request.content_type != "application/json"):
                return refuse(request)
            try:
                pace.check(request)
                reply, status = view(request, **arguments), 200
            except OperationalError:
                # The path may hold a person's link.
                logger.exception("An annotator's request failed")
                reply, status = as_reply(ServerError(_CANNOT_SAVE))
            except StumperError as error:
                reply, status = as_reply(error)
            if not isinstance(reply, HttpResponseBase):
                reply = JsonResponse(reply, status=status, safe=False)
                add_never_cache_headers(reply)
            response: HttpResponseBase = reply
            return response

        return guarded

    return decorate


def body_of(request: HttpRequest, model: type[Model]) -> Model:
    if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY:
        raise InputError("That is too much text.")
    try:
        values = json.loads(request.body)
    except (ValueError, RecursionError):
        raise InputError("The request is not JSON.") from None
    return validate(model, values)
