"""Checks are verification tasks whose answers the manager knows."""

from typing import Annotated, Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel, Field

from stumper import InputError
from stumper._home import STORED_NAME, Home
from stumper._rules.model_answers import same_answer
from stumper._rules.repeats import question_key
from stumper_plugin.adversarial.models import Claim, ImageCheck
from stumper_plugin.adversarial.study import VERIFY
from stumper_plugin.annotator import typed
from stumper_plugin.crowd import checks
from stumper_plugin.crowd.contract import Checker, Given
from stumper_plugin.crowd.models import Check, Trial
from stumper_plugin.models import Annotator, Stage, Study, Vote, medium_url
from stumper_plugin.work import items


class Row(BaseModel):
    file_name: Annotated[str, Field(pattern=f"^{STORED_NAME}$")]
    question: typed.Question
    accepted: list[typed.Answer] = Field(min_length=1, max_length=100)


@transaction.atomic
def add(study: Study, row: Row) -> str:
    """A check that is sent again takes the new answers, and is graded again by them."""
    study.lock()
    if not Home.from_environment().medium(row.file_name).exists():
        raise InputError("its image has not been sent")
    earlier = ImageCheck.objects.filter(known__study=study, known__key=_key(row.file_name, row.question))
    if (stored := earlier.first()) is None:
        _create(study, row.file_name, row.question, row.accepted)
        return "added"
    if stored.accepted == row.accepted:
        return "duplicates"
    stored.accepted = row.accepted
    stored.save()
    checks.set_retired(stored.known, False)
    return "changed"


def _key(file_name: str, question: str) -> str:
    return checks.key_of(file_name, question_key(question))


def _create(
    study: Study, file_name: str, question: str, accepted: list[str], claim: Claim | None = None
) -> None:
    check = checks.create(study, _key(file_name, question), promoted=claim is not None, image=file_name)
    ImageCheck.objects.create(known=check, question=question, accepted=accepted, claim=claim)


def follow(claim: Claim, label: str) -> None:
    """A promoted check ends when its question is decided otherwise."""
    if (own := ImageCheck.objects.filter(claim=claim).first()) and label not in own.accepted:
        checks.set_retired(own.known, True)


class ImageChecker(Checker):
    def open_to(self, annotator: Annotator, stage: Stage) -> QuerySet[Check]:
        met = annotator.exposures.filter(item=OuterRef("on_image__claim__item"))
        # A promoted one waits while its question is verified again.
        standing = Q(on_image__claim=None) | Q(on_image__claim__status__in=Claim.VERIFIED)
        return annotator.study.checks.filter(standing, ~Exists(met))

    def qualifying_stage(self, stage: Stage) -> Stage:
        return stage.study.stages.get(name=VERIFY)

    def serve(self, trial: Trial) -> None:
        own = trial.known.on_image
        trial.data = {"image": medium_url(trial.known.image), "question": own.question}
        if own.claim:
            items.bar(trial.annotator_id, own.claim.item_id)

    def read(self, trial: Trial, sent: dict[str, Any]) -> Given:
        """A flag is a wrong answer, since the question is known to be valid."""
        return Given(sent.get("answer", ""), sure=sent.get("confidence") == "yes")

    def is_right(self, check: Check, answer: str) -> bool:
        return any(same_answer(answer, each) for each in check.on_image.accepted)

    def describe(self, check: Check) -> dict[str, Any]:
        own = check.on_image
        return {"question": own.question, "accepted": own.accepted, "image": medium_url(check.image)}

    def promote(self, study: Study, most: int) -> int:
        # Only a unanimous vote has every verifier agree with the others.
        doubted = Vote.objects.filter(item=OuterRef("item"), excluded=False).exclude(agrees=True)
        decided = Claim.objects.filter(
            ~Exists(doubted),
            round__study=study,
            status__in=Claim.VERIFIED,
            attempt__item__settled=True,
            as_check=None,
        )
        added = 0
        for claim in decided.select_related("attempt__vote", "item__medium").order_by("pk").iterator():
            assert claim.attempt.vote is not None
            image, question = claim.item.medium.file_name, claim.attempt.question
            if (
                same_answer(claim.attempt.vote.data["answer"], claim.label)
                and not study.checks.filter(key=_key(image, question)).exists()
            ):
                _create(study, image, question, [claim.label], claim)
                if (added := added + 1) == most:
                    break
        return added
