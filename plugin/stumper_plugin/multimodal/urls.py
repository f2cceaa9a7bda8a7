"""A writer's call, as part of the annotators' URL table."""

from typing import Any

from django.urls import path

from stumper_plugin.annotator.guard import AnnotatorRequest
from stumper_plugin.annotator.replies import body_of, only
from stumper_plugin.multimodal import drafts
from stumper_plugin.work.votes import check_anonymous


@only("POST")
def check(request: AnnotatorRequest, task_id: int) -> dict[str, Any]:
    sent = body_of(request, drafts.DraftForm)
    check_anonymous(request.annotator, sent.question, sent.right, *sent.distractors)
    return drafts.check(request.annotator, task_id, sent)


urlpatterns = [path("tasks/<int:task_id>/drafts", check)]
