"""Confines annotators by giving them a URL table of their own. What is not in it does not exist for them."""

from collections.abc import Callable
from typing import cast

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse

from stumper_plugin.annotator.links import SESSION_KEY
from stumper_plugin.models import Annotator


class AnnotatorRequest(HttpRequest):
    annotator: Annotator
    urlconf: str


class Guard:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        user_id = request.user.pk
        if user_id and (annotator := Annotator.objects.select_related("study").filter(user=user_id).first()):
            confined = cast(AnnotatorRequest, request)
            # Label Studio keeps sessions in the cookie, so each request is checked against the current link.
            if annotator.link_digest and request.session.get(SESSION_KEY) == annotator.link_digest:
                confined.annotator, confined.urlconf = annotator, "stumper_plugin.annotator.urls"
            else:
                logout(request)
                confined.urlconf = "stumper_plugin.annotator.signed_out_urls"
        return self.get_response(request)
