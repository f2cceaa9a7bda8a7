from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from projects.api import ProjectAPI

from stumper_plugin.models import Stage


class ProjectProtection(MiddlewareMixin):
    """Refuses to delete a study's project, which the study goes on adding tasks to."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        deleting = request.method == "DELETE" and getattr(view, "cls", None) is ProjectAPI
        if (
            deleting
            and request.user.is_authenticated
            and Stage.objects.filter(project_id=kwargs["pk"]).exists()
        ):
            return JsonResponse(
                {"detail": "This project is part of a Stumper study, so it stays."}, status=409
            )
        return None
