"""The manager's routes that only a modality study has."""

from typing import Literal

from django.db import transaction
from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, re_path
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from stumper._instances import CheckRow, Name
from stumper._limits import check_clip_size
from stumper._settings import KINDS, ClipSettings
from stumper._validation import validate
from stumper_plugin.file_store import send_medium
from stumper_plugin.manager.views import ManagerView, Page
from stumper_plugin.modality import checks, excerpts, gold, importing, sampling, sources
from stumper_plugin.modality.extend import dynamics, inputs, refits, reviews, runs, status, uploads
from stumper_plugin.modality.study import KIND_NAME


class _Question(BaseModel):
    id: Name


class _Correction(_Question):
    option: Name


class _ClipsPage(Page):
    which: Literal["sample", "all", "checks"]


class _Start(BaseModel):
    afresh: bool = False


class _Count(BaseModel):
    count: int = Field(ge=0, le=5000)


class _View(ManagerView):
    kinds = (KIND_NAME,)


class _ClipView(ManagerView):
    kinds = tuple(name for name, settings in KINDS.items() if issubclass(settings, ClipSettings))


class Instances(_View):
    def post(self, request: Request, name: str) -> Response:
        return Response(importing.add(self.study, validate(importing.Rows, request.data)))

    def delete(self, request: Request, name: str) -> Response:
        return Response({"removed": importing.clear(self.study)})


class Sample(_View):
    def post(self, request: Request, name: str) -> Response:
        return Response(sampling.draw(self.study))


class Clips(_ClipView):
    def get(self, request: Request, name: str) -> Response:
        page = validate(_ClipsPage, request.GET.dict())
        return Response(sources.wanted(self.study, page.after, page.which))

    def post(self, request: Request, name: str) -> Response:
        return Response(sources.attach(self.study, validate(sources.Sources, request.data)))


class Source(_ClipView):
    def check_size(self, size: int) -> None:
        check_clip_size(size)

    def put(self, request: Request, name: str, digest: str) -> Response:
        study = self.study
        sources.receive(digest, iter(lambda: request._request.read(2**20), b""))
        return Response({"study": study.name})


class Suspects(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(gold.suspects(self.study))


class Correct(_ClipView):
    def post(self, request: Request, name: str) -> Response:
        wanted = validate(_Correction, request.data)
        return Response(gold.correct(self.study, wanted.id, wanted.option))


class Drop(_ClipView):
    def post(self, request: Request, name: str) -> Response:
        return Response(gold.drop(self.study, validate(_Question, request.data).id))


class Extension(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(status.overview(self.study))

    def post(self, request: Request, name: str) -> Response:
        runs.start(self.study, validate(_Start, request.data).afresh)
        return self.get(request, name)


class Outputs(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(inputs.page(self.study, validate(Page, request.GET.dict()).after))

    def post(self, request: Request, name: str) -> Response:
        return Response(uploads.add(self.study, validate(uploads.Batch, request.data)))


class Reviews(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(reviews.records(self.study))

    def post(self, request: Request, name: str) -> Response:
        study, count = self.study, validate(_Count, request.data).count
        with transaction.atomic():
            study.lock()
            excerpts.ask_for(reviews.choose(study, count))
            refits.request(study)
        return Response(status.overview(study))


class TrainingDynamics(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(dynamics.curves(self.study))

    def post(self, request: Request, name: str) -> Response:
        return Response(dynamics.request(self.study, validate(dynamics.Wanted, request.data)))


class Checks(_ClipView):
    def post(self, request: Request, name: str) -> Response:
        return Response({"outcome": checks.add(self.study, validate(CheckRow, request.data))})


class Cuts(_ClipView):
    def get(self, request: Request, name: str, instance_id: int) -> Response:
        return Response(get_object_or_404(self.study.instances, pk=instance_id).parts)


class CutFile(_ClipView):
    def get(self, request: Request, name: str, instance_id: int, modality: str) -> HttpResponseBase:
        parts = get_object_or_404(self.study.instances, pk=instance_id).parts
        if "file" not in parts.get(modality, {}):
            raise Http404
        return send_medium(request, parts[modality]["file"])


urlpatterns = [
    path("clip-checks/", Checks.as_view()),
    path("cuts/<int:instance_id>/", Cuts.as_view()),
    path("cuts/<int:instance_id>/<modality>/", CutFile.as_view()),
    path("extension/", Extension.as_view()),
    path("experiments/dynamics/", TrainingDynamics.as_view()),
    path("outputs/", Outputs.as_view()),
    path("reviews/", Reviews.as_view()),
    path("instances/", Instances.as_view()),
    path("sample/", Sample.as_view()),
    path("clips/", Clips.as_view()),
    re_path(r"^sources/(?P<digest>[0-9a-f]{64})/$", Source.as_view()),
    path("suspects/", Suspects.as_view()),
    path("correct/", Correct.as_view()),
    path("drop/", Drop.as_view()),
]
