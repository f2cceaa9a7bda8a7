"""What a manager does about a gold answer that the crowd doubts."""

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from stumper import InputError
from stumper._api.questions import Correction, Edit
from stumper._core.formats.tables import clean
from stumper._kinds.clips.api import ClipRecord
from stumper._kinds.clips.formats.gold import GivenGold, index_of
from stumper_plugin.clips import ballots
from stumper_plugin.clips.contract import clip_kind
from stumper_plugin.clips.models import Instance
from stumper_plugin.models import Study


@transaction.atomic
def correct(study: Study, wanted: Correction) -> ClipRecord:
    """The votes stay and are counted again. Where they no longer decide, more are asked for."""
    instance, letter = _named(study, wanted["id"]), wanted["answer"]
    if wanted["undo"]:
        changed, instance.checked_answer = instance.gold != instance.answer, None
        return _apply(instance, changed)
    answer = index_of(GivenGold(letter.strip(), instance.options), "letter")
    if answer is None:
        listed = "; ".join(f"{chr(ord('A') + at)}: {text}" for at, text in enumerate(instance.options))
        raise InputError(f"give the right option's letter, not {letter!r} ({listed})")
    changed, was_dropped = answer != instance.gold, instance.dropped
    instance.checked_answer, instance.dropped = answer, False
    return _apply(instance, changed, was_dropped)


@transaction.atomic
def drop(study: Study, wanted: Edit) -> ClipRecord:
    instance = _named(study, wanted["id"])
    is_back, instance.dropped = instance.dropped and wanted["undo"], not wanted["undo"]
    return _apply(instance, False, is_back)


def counts(exported: QuerySet[Instance]) -> dict[str, int]:
    corrected = Q(dropped=False, checked_answer__isnull=False) & ~Q(checked_answer=F("answer"))
    return exported.aggregate(
        questions_dropped=Count("pk", filter=Q(dropped=True)),
        questions_corrected=Count("pk", filter=corrected),
    )


def _named(study: Study, key: str) -> Instance:
    study.lock()
    if (instance := study.instances.filter(key=clean(key), answer__isnull=False).first()) is None:
        raise InputError(f"{study.name} has no question with the id {key!r} and a gold answer")
    return instance


def _apply(instance: Instance, has_new_gold: bool, is_back: bool = False) -> ClipRecord:
    study = instance.study
    instance.save(update_fields=["checked_answer", "dropped"])
    ballots.review(instance, reopen=has_new_gold or is_back)
    study.downloads.all().delete()
    clip_kind(study).on_revision(study)
    return clip_kind(study).describe(study, study.instances.filter(pk=instance.pk))[0]
