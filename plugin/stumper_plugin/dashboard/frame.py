"""What all of a study's pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET

from stumper_plugin.annotator.replies import View, notice
from stumper_plugin.kinds import kind_of
from stumper_plugin.manager import studies
from stumper_plugin.models import Study

_TABS = (
    *("overview", "questions", "annotators", "waiting", "checks", "visits"),
    *("pay", "models", "report", "export", "setup"),
)


def of_a_study(view: Callable[..., Any]) -> View:
    @wraps(view)
    @login_required
    @require_GET
    def found(request: HttpRequest, study_id: int, **arguments: Any) -> Any:
        return view(request, get_object_or_404(studies.managed_by(request.user), pk=study_id), **arguments)

    return found


def study_page(request: HttpRequest, study: Study, name: str, tab: str = "", **context: Any) -> HttpResponse:
    stages = kind_of(study.settings).stages(study.settings)
    shared = {
        "study": study,
        "root": f"/stumper/dashboard/{study.pk}/",
        "tabs": _TABS,
        "tab": tab or name,
        "currency": study.settings.pay.currency,
        "asks_if_seen": any(stage.asks_if_seen for stage in stages),
        "has_claims": any(stage.is_verified_by_others for stage in stages),
        "by_work": [stage.name for stage in stages if stage.qualifies_by_work],
    }
    return notice(request, f"dashboard/{name}", 200, **shared | context)
