"""The manager's routes for experiments."""

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from stumper._validation import validate
from stumper_plugin.adversarial import base_data, evaluating
from stumper_plugin.adversarial.experiments import attack, outside, question_types, results, rewrites
from stumper_plugin.adversarial.study import KIND_NAME
from stumper_plugin.manager.views import ManagerView, Page


class _View(ManagerView):
    kinds = (KIND_NAME,)


class Results(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(results.of(self.study))


class Types(_View):
    def post(self, request: Request, name: str) -> Response:
        return Response(question_types.request(self.study, validate(question_types.Wanted, request.data)))


class Options(_View):
    def post(self, request: Request, name: str) -> Response:
        return Response(evaluating.request_options(self.study))


class Attack(_View):
    def get(self, request: Request, name: str) -> Response:
        return Response(rewrites.records(self.study, validate(Page, request.GET.dict()).task))

    def post(self, request: Request, name: str) -> Response:
        return Response(attack.request(self.study, validate(attack.Wanted, request.data)))


class Outside(_View):
    def post(self, request: Request, name: str) -> Response:
        return Response(outside.request(self.study, validate(outside.Wanted, request.data)))


class OutsideSets(_View):
    def post(self, request: Request, name: str) -> Response:
        return Response({"id": outside.announce(self.study, validate(outside.Announced, request.data))})


class KnownOutsideQuestions(_View):
    def post(self, request: Request, name: str, set_id: int) -> Response:
        own, keys = (
            get_object_or_404(self.study.outside_sets, pk=set_id),
            validate(base_data.Keys, request.data).keys,
        )
        return Response(list(own.questions.filter(key__in=keys).values_list("key", flat=True)))


class OutsideQuestions(_View):
    def post(self, request: Request, name: str, set_id: int) -> Response:
        outside.add(
            get_object_or_404(self.study.outside_sets, pk=set_id), validate(base_data.Rows, request.data)
        )
        return Response({})


urlpatterns = [
    path("", Results.as_view()),
    path("types/", Types.as_view()),
    path("training/", Options.as_view()),
    path("attack/", Attack.as_view()),
    path("outside/", Outside.as_view()),
    path("sets/", OutsideSets.as_view()),
    path("sets/<int:set_id>/known-questions/", KnownOutsideQuestions.as_view()),
    path("sets/<int:set_id>/questions/", OutsideQuestions.as_view()),
]
