"""The whole URL table of an account that has joined the studies' organisation, and is not a manager."""

import shlex

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import re_path

from stumper_plugin.annotator.replies import refusal
from stumper_plugin.annotator.urls import public


def _leave(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("/user/login/")


def _refuse(request: HttpRequest) -> HttpResponse:
    detail = "This account is not a manager. A manager can make it one with `stumper manager add`."
    # They chose the address, and a manager will paste it into a shell.
    address = shlex.quote(getattr(request.user, "email", ""))
    return refusal(request, "not_a_manager", detail, address=address)


urlpatterns = [*public, re_path(r"^logout/?$", _leave), re_path("", _refuse)]
