"""The API behind the SDK and the dashboard's buttons."""

import logging
from typing import Any

from django.db import OperationalError, transaction
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from pydantic import BaseModel
from rest_framework.parsers import JSONParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from stumper import InputError, ServerError, StumperError
from stumper._settings import parse_settings
from stumper._validation import validate
from stumper_plugin.crowd import people
from stumper_plugin.crowd.models import Check
from stumper_plugin.dashboard import reports
from stumper_plugin.errors import as_reply
from stumper_plugin.file_store import send_medium
from stumper_plugin.kinds import kind_of
from stumper_plugin.manager import failures, health, invitations, studies
from stumper_plugin.manager.status import status
from stumper_plugin.models import Medium, Study
from stumper_plugin.studio import accounts
from stumper_plugin.work import jobs, rounds

logger = logging.getLogger(__name__)

_MOST_MB = 250


class Page(BaseModel):
    after: int = 0
    task: int | None = None


class Person(BaseModel):
    name: invitations.Name


class _Assignment(Person):
    role: str | None


class _Advance(BaseModel):
    stage: str | None = None
    round: int | None = None
    dry_run: bool = False


class ManagerView(APIView):
    authentication_classes = [accounts.ManagerLogin]
    permission_classes = [IsAuthenticated]
    parser_classes = [JSONParser]
    schema = None
    # Set on a route that only some kinds of study have.
    kinds: tuple[str, ...] = ()

    @property
    def study(self) -> Study:
        study = studies.find(self.request.user, self.kwargs["name"])
        if self.kinds and (found := study.settings.kind) not in self.kinds:
            wanted = " and ".join(self.kinds)
            raise InputError(f"this is only for {wanted} studies, and {study.name} is of the kind {found}")
        return study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.check_size(int(request.META.get("CONTENT_LENGTH") or 0))

    def check_size(self, size: int) -> None:
        if size > _MOST_MB * 10**6:
            raise InputError(f"the request is over {_MOST_MB} MB")

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, RecursionError):
            exc = InputError("the request is nested too deeply")
        elif isinstance(exc, OSError | OperationalError):
            logger.exception("%s failed", self.request.path)
            where = f"its disk: {exc.strerror}" if isinstance(exc, OSError) else f"its database: {exc}"
            exc = ServerError(f"the server cannot use {where}")
        return Response(*as_reply(exc)) if isinstance(exc, StumperError) else super().handle_exception(exc)


class Studies(ManagerView):
    def get(self, request: Request) -> Response:
        own = studies.managed_by(request.user)
        return Response(list(own.order_by("pk").values_list("name", flat=True)))

    def post(self, request: Request) -> Response:
        settings = parse_settings(request.data)
        kind_of(settings).complete(settings, studies.managed_by(request.user))
        studies.check_stages(settings)
        if studies.update(request.user, settings):
            return Response({"loading": []})
        found = studies.load_models(request.user, settings)
        loaded = {model: version for model, version in found.items() if version}
        if not (loading := [model for model in found if model not in loaded]):
            studies.create(request.user, settings, loaded)
        return Response({"loading": loading})


class Health(ManagerView):
    def get(self, request: Request) -> Response:
        return Response(health.findings())


class Definition(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study = self.study
        return Response({"uid": study.uid, "settings": study.settings.model_dump()})


class Status(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(status(self.study))


class Annotators(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(people.listing(self.study))

    def post(self, request: Request, name: str) -> Response:
        return Response(invitations.invite(self.study, validate(invitations.Invitation, request.data)))


class Revoke(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(invitations.revoke(self.study, validate(Person, request.data).name))


class Assign(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        wanted = validate(_Assignment, request.data)
        return Response(invitations.assign(self.study, wanted.name, wanted.role))


class Advance(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        wanted = validate(_Advance, request.data)
        return Response(
            rounds.advance(
                self.study, expected=wanted.stage, expected_round=wanted.round, dry_run=wanted.dry_run
            )
        )


class Train(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        study = self.study
        return Response(jobs.describe(kind_of(study.settings).train(study)))


class Cancel(ManagerView):
    @transaction.atomic
    def post(self, request: Request, name: str) -> Response:
        study = self.study
        study.lock()
        running = study.jobs.filter(pk__in=list(jobs.active(study).values_list("pk", flat=True)))
        if not (others := kind_of(study.settings).cancel(study)) and not running.exists():
            raise InputError(f"{study.name} has no training or evaluation to cancel")
        jobs.cancel(running)
        return Response([jobs.describe(job) for job in running] + others)


class Failures(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study = self.study
        return Response(failures.of(study) + failures.stuck(study))


class Retry(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(failures.retry(self.study))


class WriteReport(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        reports.request(self.study)
        return Response({})


class OneJob(ManagerView):
    def get(self, request: Request, name: str, job_id: int) -> Response:
        return Response(jobs.describe(get_object_or_404(self.study.jobs, pk=job_id)))


class Records(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study, page = self.study, validate(Page, request.GET.dict())
        return Response(kind_of(study.settings).records(study, page.after, page.task))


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
    return send_medium(request, file_name)
