"""Each written question with its tries and votes, as the export, the report and the simulation read it."""

from typing import Any

from django.db.models import QuerySet

from stumper_plugin.modality.models import Instance
from stumper_plugin.modality.records import PAGE, voted_on, with_votes
from stumper_plugin.models import Study
from stumper_plugin.multimodal import drafts, questions
from stumper_plugin.multimodal.study import settings_of


def counted(study: Study) -> QuerySet[Instance]:
    return study.instances.filter(written__in=questions.of(study))


def records(study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
    if task_id is not None:
        return describe(study, study.instances.filter(ballots__item__task_id=task_id))
    return describe(study, counted(study).filter(pk__gt=after), PAGE)


def describe(study: Study, instances: QuerySet[Instance], most: int | None = None) -> list[dict[str, Any]]:
    related = instances.select_related(
        "written__vote__annotator", "written__draft", "written__scene__instance"
    )
    page = with_votes(related).prefetch_related("written__scene__drafts").order_by("pk")[:most]
    return [voted_on(each, settings_of(study)) | _writing(each) for each in page]


def _writing(instance: Instance) -> dict[str, Any]:
    written = instance.written
    scene, writer, span = written.scene, written.vote.annotator, written.scene.instance
    own = (each for each in scene.drafts.all() if each.annotator_id == writer.pk)
    return {
        **{name: getattr(written, name) for name in ("qualifying", "outcome", "reasons")},
        "is_edit": written.draft.is_edit,
        "writer": writer.pseudonym,
        "simulated": writer.simulated,
        "seconds": round(written.vote.seconds, 2),
        "submitted_try": written.draft.number,
        "tries": [
            drafts.describe(each)
            | {"model_version": each.model_version, "forests_version": each.forests or None}
            for each in sorted(own, key=lambda each: each.number)
        ],
        "original": {
            "id": scene.original,
            "question": span.question,
            "options": span.options,
            "answer": span.gold,
            "easy_by": scene.easy_by,
        },
    }
