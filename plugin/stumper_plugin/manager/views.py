"""The API behind the SDK and the dashboard's buttons."""

import logging
from contextlib import suppress
from typing import Any

from django.db import OperationalError
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.parsers import JSONParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from stumper import InputError, ServerError, StumperError
from stumper._api.managers import Account, TokenWanted
from stumper._core.validation import validate
from stumper._kinds.registry import parse_settings
from stumper_plugin import pictures
from stumper_plugin.crowd.models import Check
from stumper_plugin.endpoints import Endpoint, check_size
from stumper_plugin.errors import Refused, as_reply
from stumper_plugin.file_store import send_medium, store_image
from stumper_plugin.manager import health, managers, studies
from stumper_plugin.models import Medium, Stage
from stumper_plugin.studio import accounts
from stumper_plugin.work import instructions

logger = logging.getLogger(__name__)


class ManagerView(APIView):
    authentication_classes = [accounts.ManagerLogin]
    permission_classes = [IsAuthenticated]
    parser_classes = [JSONParser]
    schema = None

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, RecursionError):
            exc = InputError("the request is nested too deeply")
        elif isinstance(exc, OSError | OperationalError):
            logger.exception("%s failed", self.request.path)
            where = f"its disk: {exc.strerror}" if isinstance(exc, OSError) else f"its database: {exc}"
            exc = ServerError(f"the server cannot use {where}")
        return Response(*as_reply(exc)) if isinstance(exc, StumperError) else super().handle_exception(exc)


class Health(ManagerView):
    def get(self, request: Request) -> Response:
        return Response(health.findings())


class Managers(ManagerView):
    def get(self, request: Request) -> Response:
        return Response(managers.listing(request.user))

    def post(self, request: Request) -> Response:
        return Response(managers.add(request.user, validate(Account, request.data)))

    def delete(self, request: Request) -> Response:
        return Response(managers.remove(request.user, validate(Account, request.data)))


class NewToken(ManagerView):
    def post(self, request: Request) -> Response:
        return Response(managers.new_token(request.user, validate(TokenWanted, request.data)))


class Studies(ManagerView):
    def get(self, request: Request) -> Response:
        own = studies.managed_by(request.user)
        return Response(list(own.order_by("pk").values_list("name", flat=True)))

    def post(self, request: Request) -> Response:
        check_size(_size_of(request))
        return Response(studies.define(request.user, parse_settings(request.data)))


class ExampleImages(ManagerView):
    def post(self, request: Request) -> Response:
        check_size(_size_of(request))
        return Response({"file_name": store_image(request.body)[0]})


class OfAStudy(ManagerView):
    """One path under a study's. Several kinds of study may each have their own endpoint on it."""

    # By method, and then by the name of each kind that has the route.
    endpoints: dict[str, dict[str, Endpoint]] = {}

    def get(self, request: Request, name: str, **parts: object) -> HttpResponseBase:
        if (by_kind := self.endpoints.get(request.method or "")) is None:
            raise MethodNotAllowed(request.method or "")
        study = studies.find(request.user, name)
        if (endpoint := by_kind.get(kind := study.settings.kind)) is None:
            kinds = " and ".join(by_kind)
            raise InputError(f"this is only for {kinds} studies, and {study.name} is of the kind {kind}")
        endpoint.check_size(_size_of(request))
        return endpoint.respond(study, request, **parts)

    post = put = delete = get


def _size_of(request: Request) -> int:
    return int(request.META.get("CONTENT_LENGTH") or 0)


def medium_for_data_manager(
    request: HttpRequest, file_name: str, medium_id: int | None = None
) -> HttpResponseBase:
    """Label Studio's own pages load media with the manager's cookie."""
    user: Any = request.user
    if not user.is_authenticated:
        raise Http404
    own = Medium.objects.filter(study__organization_id=accounts.organization_of(user))
    if medium_id is None:
        images = own.filter(file_name=file_name, details__has_key="width")
        if not images.exists():
            get_object_or_404(Check.objects.filter(study__in=studies.managed_by(user), image=file_name)[:1])
    elif file_name not in get_object_or_404(own, pk=medium_id).details.get("parts", []):
        raise Http404
    try:
        return pictures.send_sized(request, file_name) if request.GET else send_medium(request, file_name)
    except StumperError as error:
        raise Http404 from error


def example_picture(request: HttpRequest, file_name: str) -> HttpResponseBase:
    if request.user.is_authenticated and instructions.shows(
        Stage.objects.filter(study__in=studies.managed_by(request.user)), file_name
    ):
        with suppress(Refused):
            return send_medium(request, file_name)
    raise Http404
