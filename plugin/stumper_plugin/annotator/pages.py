"""The way in, and the pages that an annotator sees."""

from django.contrib.auth import logout
from django.contrib.staticfiles.views import serve
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from stumper_plugin.annotator.guard import AnnotatorRequest
from stumper_plugin.annotator.links import SESSION_KEY, link_digest
from stumper_plugin.annotator.replies import notice, only, refuse
from stumper_plugin.file_store import send_medium
from stumper_plugin.kinds import kind_of, rules_of
from stumper_plugin.models import Annotator, Stage
from stumper_plugin.studio import accounts
from stumper_plugin.work import leases, routing

WORK = "/stumper/work"


def stream_url(stage: Stage) -> str:
    return f"/projects/{stage.project_id}/data?labeling=1"


def own_stage(request: AnnotatorRequest, project_id: object) -> Stage | None:
    annotator = request.annotator
    stage = next(
        (each for each in annotator.study.stages.all() if str(each.project_id) == str(project_id)), None
    )
    if stage is None or annotator.works_in(stage.name):
        return stage
    # Someone whose role has changed still has the page open. They finish their task, and are sent on.
    return stage if annotator.exposures.filter(item__stage=stage, served_at__isnull=False).exists() else None


@only("GET")
def join(request: HttpRequest, token: str) -> HttpResponse:
    annotator = Annotator.objects.filter(link_digest=link_digest(token)).first()
    if annotator is None:
        return notice(request, "bad_link", 403)
    accounts.log_in(request, annotator.user)
    request.session[SESSION_KEY] = annotator.link_digest
    return redirect(WORK)


@only("GET")
def leave(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("/user/login/")


@only("GET")
def work(request: AnnotatorRequest) -> HttpResponse:
    if stage := routing.next_stage(request.annotator):
        # A tab left waiting must not take a slot while nobody is there.
        return notice(request, "ready") if "waiting" in request.GET else redirect(stream_url(stage))
    study = request.annotator.study
    return notice(request, "finished" if kind_of(study.settings).is_over(study) else "waiting")


@only("GET")
def stream(request: AnnotatorRequest, project_id: int) -> HttpResponse:
    stage = own_stage(request, project_id)
    if stage is None:
        return refuse(request)
    if request.GET.get("labeling") != "1" or request.GET.keys() - {"labeling", "tab"}:
        return redirect(stream_url(stage))
    return notice(request, rules_of(stage).template, rules=rules_of(stage))


@only("GET")
def medium(request: AnnotatorRequest, name: str) -> HttpResponseBase:
    held = leases.held_slot(request.annotator)
    own = held and request.path in (held.item.data.get("image"), held.item.data.get("audio"))
    return send_medium(request, name.rpartition("/")[2]) if own else refuse(request)


@only("GET")
def asset(request: HttpRequest, path: str) -> HttpResponseBase:
    response = serve(request, f"stumper/{path}", insecure=True)
    # Browsers must ask again, or an upgrade would mix old and new modules.
    response["Cache-Control"] = "no-cache"
    return response
