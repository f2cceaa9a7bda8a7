"""Refuses edits to a study's projects in Label Studio's own pages. They could change only a copy."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.permissions import SAFE_METHODS
from tasks.models import Annotation, Prediction, Task

from stumper_plugin.models import Annotator, Stage
from stumper_plugin.studio import accounts

_COPY = (
    "This project is a copy of a Stumper study's work, so it cannot be changed here. "
    "Use Stumper's dashboard, or `stumper advance`, `annotator exclude`, `correct` or `drop`."
)
_PERSON = "This is an annotator of a Stumper study. Use `stumper revoke` or `stumper annotator erase`."
# By the name of Label Studio's view, what the `pk` in its path is. Tabs, drafts and exports stay open.
_OF_A_PROJECT = {
    "ProjectAPI",
    "ProjectTaskListAPI",
    "ProjectModelVersions",
    "TasksBulkCreateAPI",
    "ImportAPI",
    "ImportPredictionsAPI",
    "ReImportAPI",
}
_IN_A_PROJECT = {
    "TaskAPI": Task,
    "AnnotationsListAPI": Task,
    "AnnotationAPI": Annotation,
    "AnnotationConvertAPI": Annotation,
    "PredictionAPI": Prediction,
}
_OF_A_USER = {"UserAPI": "pk", "OrganizationMemberDetailAPI": "user_pk"}


class ProjectProtection(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if request.method in SAFE_METHODS or not hasattr(view, "cls"):
            return None
        reason = _objection(view.cls.__name__, kwargs, request)
        return JsonResponse({"detail": reason}, status=409) if reason else None


def _objection(name: str, kwargs: dict[str, Any], request: HttpRequest) -> str | None:
    # Label Studio checks its older tokens only later, in the view.
    if not (request.user.is_authenticated or "HTTP_AUTHORIZATION" in request.META):
        return None
    if name in _OF_A_USER:
        user = _number(kwargs.get(_OF_A_USER[name]))
        if request.method == "DELETE" and _is_the_homes_own(user):
            return "This is the server's own account, which its commands use."
        return _PERSON if Annotator.objects.filter(user=user).exists() else None
    if name in _IN_A_PROJECT:
        projects = _IN_A_PROJECT[name].objects.filter(pk=_number(kwargs.get("pk"))).values("project")
    elif name in _OF_A_PROJECT:
        projects = [_number(kwargs.get("pk"))]
    elif name == "ProjectActionsAPI":
        projects = [_number(request.GET.get("project"))]
    else:
        return None
    return _COPY if Stage.objects.filter(project_id__in=projects).exists() else None


def _is_the_homes_own(user_id: int) -> bool:
    return bool(accounts.User.objects.filter(pk=user_id, email=accounts.OWN_EMAIL).exists())


def _number(given: object) -> int:
    try:
        return max(0, min(int(str(given)), 2**31 - 1))
    except ValueError:
        return 0
