"""The manager's routes for recruiting, checking, judging and paying people."""

from typing import Annotated

from django.urls import path, re_path
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from stumper._validation import validate
from stumper_plugin.crowd import checks, decisions, dossier, payouts, people, recruiting
from stumper_plugin.manager.views import ManagerView, Page, Person


class _Recruiting(BaseModel):
    open: bool


class _Decision(Person):
    options: decisions.Options = decisions.Options()


class _Count(BaseModel):
    count: int = Field(ge=1, le=10_000)


class _Payout(BaseModel):
    without_excluded: bool = False


class _Estimate(BaseModel):
    size: int | None = Field(ge=1, le=10**9)
    seconds: dict[str, Annotated[float, Field(gt=0, le=10**5)]]


class Recruiting(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        recruiting.set_open(study := self.study, validate(_Recruiting, request.data).open)
        return Response(recruiting.describe(study))


class Details(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study = self.study
        return Response(
            dossier.details(study, people.named(study, validate(Person, request.GET.dict()).name))
        )


class Decision(ManagerView):
    def post(self, request: Request, name: str, action: str) -> Response:
        wanted = validate(_Decision, request.data)
        return Response(decisions.decide(self.study, wanted.name, action, wanted.options))


class Checks(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        study, page = self.study, validate(Page, request.GET.dict())
        wanted = study.checks.filter(pk__gt=page.after)
        return Response(
            checks.describe(study, wanted if page.task is None else wanted.filter(task_id=page.task))
        )


class Promote(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        return Response(checks.promote(self.study, validate(_Count, request.data).count))


class Retire(ManagerView):
    def post(self, request: Request, name: str, check_id: int) -> Response:
        return Response(checks.retire(self.study, check_id))


class Pay(ManagerView):
    def get(self, request: Request, name: str) -> Response:
        return Response(payouts.overview(self.study))

    def post(self, request: Request, name: str) -> Response:
        return Response(payouts.create(self.study, validate(_Payout, request.data).without_excluded))


class OnePayout(ManagerView):
    def get(self, request: Request, name: str, number: int) -> Response:
        return Response(payouts.describe(self.study, number))


class Estimate(ManagerView):
    def post(self, request: Request, name: str) -> Response:
        wanted = validate(_Estimate, request.data)
        return Response(payouts.forecast(self.study, wanted.size, wanted.seconds))


urlpatterns = [
    path("recruiting/", Recruiting.as_view()),
    path("annotator/", Details.as_view()),
    re_path(rf"^annotator/(?P<action>{'|'.join(decisions.ACTIONS)})/$", Decision.as_view()),
    path("checks/", Checks.as_view()),
    path("checks/promote/", Promote.as_view()),
    path("checks/<int:check_id>/retire/", Retire.as_view()),
    path("pay/", Pay.as_view()),
    path("pay/<int:number>/", OnePayout.as_view()),
    path("estimate/", Estimate.as_view()),
]
