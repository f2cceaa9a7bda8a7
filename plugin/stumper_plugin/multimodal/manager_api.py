"""The manager's route that only a multimodal study has."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from stumper_plugin.manager.views import ManagerView
from stumper_plugin.multimodal import scoring
from stumper_plugin.multimodal.study import KIND_NAME


class Scores(ManagerView):
    kinds = (KIND_NAME,)

    def get(self, request: Request, name: str) -> Response:
        return Response(scoring.results(self.study))

    def post(self, request: Request, name: str) -> Response:
        return Response(scoring.score_one(self.study))


urlpatterns = [path("scores/", Scores.as_view())]
