"""The manager's routes that only an adversarial study has."""

from django.urls import path
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from stumper._validation import validate
from stumper_plugin.adversarial import base_data, evaluating, versions
from stumper_plugin.file_store import store_image
from stumper_plugin.manager.views import ManagerView


class _Version(BaseModel):
    number: int = Field(ge=0, le=10**9)


class Versions(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response([versions.describe(each) for each in versions.numbered(self.study)])

    def post(self, request: Request, name: str) -> Response:
        return Response({"version": versions.roll_back(self.study, validate(_Version, request.data).number)})


class Evaluation(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(evaluating.results(self.study))

    def post(self, request: Request, name: str) -> Response:
        return Response(evaluating.on_request(self.study, validate(evaluating.Wanted, request.data)))


class KnownBaseQuestions(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(base_data.known(self.study, validate(base_data.Keys, request.data)))


class BaseImages(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response({"study": self.study.name, "file_name": store_image(request.body)[0]})


class BaseQuestions(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        base_data.add(self.study, validate(base_data.Rows, request.data))
        return Response({})

    def delete(self, request: Request, name: str) -> Response:
        self.study.base_questions.all().delete()
        return Response({})


urlpatterns = [
    path("versions/", Versions.as_view()),
    path("evaluation/", Evaluation.as_view()),
    path("known-base-questions/", KnownBaseQuestions.as_view()),
    path("base-images/", BaseImages.as_view()),
    path("base-questions/", BaseQuestions.as_view()),
]
