"""The API behind the SDK. It takes a manager's token, and never a cookie."""

from typing import Annotated, Any

from django.db import transaction
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from pydantic import BaseModel, Field
from rest_framework.parsers import JSONParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from stumper import InputError, StumperError
from stumper._settings import parse_settings
from stumper._validation import validate
from stumper_plugin.errors import as_reply
from stumper_plugin.file_store import send_medium
from stumper_plugin.kinds import kind_of
from stumper_plugin.manager import invitations, media, studies
from stumper_plugin.manager.status import status
from stumper_plugin.models import Item, Medium, Study
from stumper_plugin.studio import accounts
from stumper_plugin.work import items, jobs, rounds
from stumper_plugin.work.next_round import approve

_FileName = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class _Page(BaseModel):
    after: int = 0
    task: int | None = None


class _Digests(BaseModel):
    files: list[tuple[_FileName, Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]]] = Field(max_length=1000)


class _File(BaseModel):
    name: _FileName


class _Person(BaseModel):
    name: invitations.Name


class _Advance(BaseModel):
    stage: str | None = None
    round: int | None = None
    dry_run: bool = False


class ManagerView(APIView):
    authentication_classes = [accounts.AccessToken]
    permission_classes = [IsAuthenticated]
    parser_classes = [JSONParser]
    schema = None

    @property
    def study(self) -> Study:
        return studies.find(self.request.user, self.kwargs["name"])

    def handle_exception(self, exc: Exception) -> Response:
        return Response(*as_reply(exc)) if isinstance(exc, StumperError) else super().handle_exception(exc)


class Studies(ManagerView):
    def get(self, request: Request) -> Response:
        own = studies.managed_by(request.user)
        return Response(list(own.order_by("pk").values_list("name", flat=True)))

    def post(self, request: Request) -> Response:
        settings = parse_settings(request.data)
        if studies.update(request.user, settings):
            return Response({"loading": []})
        found = studies.load_models(settings)
        loaded = {model: version for model, version in found.items() if version}
        if not (loading := [model for model in found if model not in loaded]):
            studies.create(request.user, settings, loaded)
        return Response({"loading": loading})


class Definition(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study = self.study
        return Response({"uid": study.uid, "settings": study.settings.model_dump()})


class Status(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(status(self.study))


class KnownUploads(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(media.recognise(self.study, validate(_Digests, request.data).files))


class Media(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(media.page(self.study, validate(_Page, request.GET.dict()).after))

    def post(self, request: Request, name: str) -> Response:
        source = validate(_File, request.GET.dict()).name
        return Response({"new": media.add_image(self.study, source, request.body)})


class MediumFile(ManagerView):
    def get(self, request: Request, name: str, file_name: str) -> HttpResponseBase:
        return send_medium(get_object_or_404(self.study.media, file_name=file_name))


class Annotators(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(invitations.listing(self.study))

    def post(self, request: Request, name: str) -> Response:
        return Response(invitations.invite(self.study, validate(invitations.Invitation, request.data)))


class Revoke(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(invitations.revoke(self.study, validate(_Person, request.data).name))


class Advance(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        wanted = validate(_Advance, request.data)
        return Response(
            rounds.advance(
                self.study, expected=wanted.stage, expected_round=wanted.round, dry_run=wanted.dry_run
            )
        )


class Approve(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(approve(self.study))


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
        if not running.exists():
            raise InputError(f"{study.name} has no training or evaluation to cancel")
        jobs.cancel(running)
        return Response([jobs.describe(job) for job in running])


class OneJob(ManagerView):
    def get(self, request: Request, name: str, job_id: int) -> Response:
        return Response(jobs.describe(get_object_or_404(self.study.jobs, pk=job_id)))


class Records(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study, page = self.study, validate(_Page, request.GET.dict())
        return Response(kind_of(study.settings).records(study, page.after, page.task))


class CloseTask(ManagerView):
    """For a replay that has no question left to ask about an image."""

    def post(self, request: Request, name: str, task_id: int) -> Response:
        study = self.study
        if not study.settings.rehearsal:
            raise InputError("only a rehearsal's tasks can be closed one by one")
        with transaction.atomic():
            item = items.lock_item(get_object_or_404(Item, stage__study=study, task_id=task_id).pk)
            items.close_slots(item.slots.all())
            items.mark_due(item)
        return Response({})


def medium_for_data_manager(request: HttpRequest, file_name: str) -> HttpResponseBase:
    """Label Studio's own pages load images with the manager's cookie."""
    user: Any = request.user
    if not user.is_authenticated:
        raise Http404
    own = Medium.objects.filter(study__organization_id=accounts.organization_of(user), file_name=file_name)
    return send_medium(get_object_or_404(own[:1]))
