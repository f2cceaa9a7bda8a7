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
from stumper_plugin.models import Annotator, Stage
from stumper_plugin.studio import accounts
from stumper_plugin.work import leases, routing
from stumper_plugin.work.next_round import next_round

WORK = "/stumper/work"


def stream_url(stage: Stage) -> str:
    return f"/projects/{stage.project_id}/data?labeling=1"


def own_stage(request: AnnotatorRequest, project_id: object) -> Stage | None:
    annotator = request.annotator
    own = (stage for stage in annotator.study.stages.all() if annotator.works_in(stage.name))
    return next((stage for stage in own if str(stage.project_id) == str(project_id)), None)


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
    over = next_round(study) and not study.media.filter(round=None).exists()
    return notice(request, "finished" if over else "waiting")


@only("GET")
def stream(request: AnnotatorRequest, project_id: int) -> HttpResponse:
    stage = own_stage(request, project_id)
    if stage is None:
        return refuse(request)
    if request.GET.get("labeling") != "1" or request.GET.keys() - {"labeling", "tab"}:
        return redirect(stream_url(stage))
    return notice(request, f"{stage.study.settings.kind}/{stage.name}")


@only("GET")
def medium(request: AnnotatorRequest, file_name: str) -> HttpResponseBase:
    held = leases.held_slot(request.annotator)
    return (
        send_medium(held.item.medium) if held and held.item.medium.file_name == file_name else refuse(request)
    )


@only("GET")
def asset(request: HttpRequest, path: str) -> HttpResponseBase:
    response = serve(request, f"stumper/{path}", insecure=True)
    # Browsers must ask again, or an upgrade would mix old and new modules.
    response["Cache-Control"] = "no-cache"
    return response
