"""How annotators' views take requests and refuse them."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from stumper import InputError, StumperError
from stumper._validation import Model, validate
from stumper_plugin.errors import as_reply

MAX_BODY = 20_000

View = Callable[..., HttpResponseBase]


def notice(request: HttpRequest, page: str, status: int = 200, /, **context: object) -> HttpResponse:
    response = render(request, f"stumper/{page}.html", context, status=status)
    add_never_cache_headers(response)
    return response


def _refusal(request: HttpRequest, page: str, detail: str) -> HttpResponse:
    if "text/html" in request.headers.get("Accept", ""):
        return notice(request, page, 403)
    return JsonResponse({"code": page, "detail": detail}, status=403)


def refuse(request: HttpRequest) -> HttpResponse:
    return _refusal(request, "forbidden", "Annotators can reach only their own task.")


def signed_out(request: HttpRequest) -> HttpResponse:
    return _refusal(request, "signed_out", "You are signed out. Open your personal link again.")


def only(method: str) -> Callable[[Callable[..., Any]], View]:
    """Allows one method. A view may return plain data, which is sent as JSON, and raise Stumper's errors."""

    def decorate(view: Callable[..., Any]) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            # Another site's page cannot send JSON here with our cookie, which stops forged requests.
            if request.method != method or (method == "POST" and request.content_type != "application/json"):
                return refuse(request)
            try:
                reply, status = view(request, **arguments), 200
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
    if len(request.body) > MAX_BODY:
        raise InputError("That is too much text.")
    try:
        values = json.loads(request.body)
    except (ValueError, RecursionError):
        raise InputError("The request is not JSON.") from None
    return validate(model, values)
