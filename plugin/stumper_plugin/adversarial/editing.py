"""A manager's edits to questions and images. Each can be undone, and none takes any pay back."""

import re
import unicodedata
from collections import Counter

from django.db import transaction
from django.db.models import Q, QuerySet

from stumper import InputError
from stumper._api import typed
from stumper._api.questions import Correction, Edit, ListedQuestion
from stumper._core.formats.image_files import ImageNames
from stumper._core.validation import validate
from stumper._kinds.adversarial.api import Withdrawn
from stumper._kinds.adversarial.rules.edits import VERIFIED
from stumper._kinds.adversarial.rules.matching import as_label
from stumper_plugin import direct
from stumper_plugin.adversarial import admission, exclusion, retraining, tries
from stumper_plugin.adversarial.catalogue import TryCatalogue
from stumper_plugin.adversarial.models import EDITED, Attempt, Claim
from stumper_plugin.adversarial.study import WRITE, settings_of
from stumper_plugin.models import Item, Medium, Slot, Study
from stumper_plugin.work import checks, items, rounds


@transaction.atomic
def drop(study: Study, wanted: Edit) -> ListedQuestion:
    return _edit(study, _named(study, wanted["id"]), dropped=not wanted["undo"])


@transaction.atomic
def correct(study: Study, wanted: Correction) -> ListedQuestion:
    """It also brings a dropped question back."""
    attempt = _named(study, wanted["id"])
    if wanted["undo"]:
        return _edit(study, attempt, correction="")
    claim = getattr(attempt, "claim", None)
    if not (claim.status in VERIFIED if claim else attempt.verdict == Attempt.Verdict.CORRECT):
        raise InputError(
            f"question {attempt.pk} has no label to correct; only a confirmed or refuted one has, "
            "and a try whose writer accepted the model's answer"
        )
    answer = validate(typed.Answer, wanted["answer"])
    label = as_label(answer) or answer
    return _edit(study, attempt, dropped=False, correction="" if claim and label == claim.label else label)


@transaction.atomic
def withdraw(study: Study, wanted: Edit) -> Withdrawn:
    study.lock()
    medium, withdrawn = _image_named(study, wanted["id"]), not wanted["undo"]
    # A writer holds this lock while their try is stored.
    writing = [items.lock_item(item.pk) for item in medium.items.filter(stage__name=WRITE)]
    if medium.withdrawn != withdrawn:
        direct.change(medium, withdrawn=withdrawn)
        for item in writing:
            if not withdrawn:
                _resume_writing(study, item)
            elif not admission.take_back(item):
                items.close_slots(item.slots.all())
                items.mark_due(item)
        checks.set_suspended(study.checks.filter(image=medium.file_name, promoted=False), withdrawn)
        _follow(study, study.attempts.filter(item__medium=medium))
    questions = study.attempts.filter(item__medium=medium, excluded=False).count()
    return {"image_id": medium.number, "withdrawn": withdrawn, "questions": questions}


def _resume_writing(study: Study, item: Item) -> None:
    """The image's round may have ended for want of it."""
    if item.round.closed_stages or item.votes.filter(excluded=False).count() >= settings_of(study).writers:
        return
    if item.round.finished_at and not exclusion.reopen_last_round(study, [item.round_id]):
        # Writers meet the live models, so their tasks must belong to the running round.
        if (running := rounds.current_round(study)) is None or running.closed_stages:
            return
        items.move(item, running)
    items.reopen(Item.objects.filter(pk=item.pk))


def counts(study: Study) -> dict[str, int]:
    edited = Counter(study.attempts.filter(EDITED).values_list("status", "dropped"))
    standing = [
        (dropped, count) for (status, dropped), count in edited.items() if status not in Attempt.NOT_EXPORTED
    ]
    return {
        "questions_dropped": sum(count for dropped, count in standing if dropped),
        "questions_corrected": sum(count for dropped, count in standing if not dropped),
        "images_withdrawn": study.media.filter(withdrawn=True).count(),
        "questions_withdrawn": tries.with_status(study, Attempt.Status.WITHDRAWN).count(),
    }


def _named(study: Study, given: str) -> Attempt:
    study.lock()
    if (attempt := study.attempts.filter(pk=_number(given)).first()) is None:
        raise InputError(
            f"{study.name} has no question with the id {given!r}; `stumper questions` lists them"
        )
    return attempt


def _image_named(study: Study, given: str) -> Medium:
    """By its id, or by the name that it was added under."""
    if medium := study.media.filter(number=_number(given)).first():
        return medium
    names = ImageNames(study.uploads.values_list("name", "medium"))
    if _number(given) or (medium_id := names.find(unicodedata.normalize("NFC", given))) is None:
        raise InputError(f"{study.name} has no image with the id or the name {given!r}")
    return study.media.get(pk=medium_id)


def _number(given: str) -> int:
    return int(given) if re.fullmatch(r"\s*[0-9]{1,9}\s*", given) else 0


def _edit(study: Study, attempt: Attempt, **changes: object) -> ListedQuestion:
    if any(getattr(attempt, name) != value for name, value in changes.items()):
        # The item comes before the attempt, as when its writer judges it.
        items.lock_item(attempt.item_id)
        direct.change(attempt, **changes)
        _follow(study, Attempt.objects.filter(pk=attempt.pk))
    return TryCatalogue().describe(study, [attempt.pk])[0]


def _follow(study: Study, attempts: QuerySet[Attempt]) -> None:
    """Stops or resumes what people are asked about these, and what has been made of them."""
    had_labels = attempts.exclude(split="").exists()
    tries.restate(study, attempts)
    undecided = Item.objects.filter(claim__attempt__in=attempts, claim__status=Claim.Status.PENDING)
    items.reopen(Item.objects.filter(Q(pk__in=undecided) | Q(pk__in=exclusion.derived_from(attempts))))
    for attempt in attempts:
        promoted = study.checks.filter(on_image__claim__attempt=attempt)
        checks.set_suspended(promoted, tries.is_taken_out(attempt) or bool(attempt.correction))
        if tries.is_taken_out(attempt):
            items.close_slots(Slot.objects.filter(item__claim__attempt=attempt))
    if had_labels or attempts.exclude(split="").exists():
        retraining.start_again(study)
    study.downloads.all().delete()
