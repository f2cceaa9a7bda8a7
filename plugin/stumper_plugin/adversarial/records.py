"""Each attempt with all that followed from it, as the export and the simulation read it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from stumper._rules.split import split_of_question
from stumper._settings import AdversarialSettings
from stumper_plugin.adversarial.models import Attempt, Claim
from stumper_plugin.adversarial.study import image_split, settings_of
from stumper_plugin.adversarial.verifying import counted
from stumper_plugin.models import Study, Vote

PAGE = 500


def records(study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
    attempts = Attempt.objects.filter(excluded=False, round__study=study, pk__gt=after)
    if task_id is not None:
        attempts = attempts.filter(claim__item__task_id=task_id)
    related = attempts.select_related("item__round", "item__medium", "annotator", "vote__annotator", "claim")
    page = list(related.order_by("pk")[:PAGE])
    # Read after the claims, so that a decided claim always comes with all of its votes.
    votes = defaultdict(list)
    claimed = [attempt.claim.item_id for attempt in page if hasattr(attempt, "claim")]
    for vote in (
        Vote.objects.filter(item__in=claimed, excluded=False).select_related("annotator").order_by("pk")
    ):
        votes[vote.item_id].append(vote)
    return [_record(attempt, votes, settings_of(study)) for attempt in page]


def all_records(study: Study) -> Iterator[dict[str, Any]]:
    after = 0
    while page := records(study, after, None):
        yield from page
        after = page[-1]["id"]


def _record(attempt: Attempt, votes: dict[int, list[Vote]], settings: AdversarialSettings) -> dict[str, Any]:
    medium = attempt.item.medium
    record = {
        "id": attempt.pk,
        "round": attempt.item.round.number,
        "image_id": medium.number,
        "file_name": medium.file_name,
        "question": attempt.question,
        "writer": attempt.annotator.pseudonym,
        "simulated": attempt.annotator.simulated,
        "try": attempt.number,
        "task_finished": attempt.vote is not None,
        "task": attempt.vote_id,
        "task_seconds": attempt.vote and attempt.vote.seconds,
        "model": attempt.model_version,
        "model_answer": attempt.model_answer,
        "verdict": attempt.verdict or None,
    }
    if attempt.verdict != Attempt.Verdict.WRONG:
        split = split_of_question(
            image_split(medium.file_name, settings),
            confirmed=False,
            train_on_held_out_images=settings.train_on_held_out_images,
        )
        return {**record, "status": "unverified", "split": split}
    assert attempt.vote is not None
    claim = getattr(attempt, "claim", Claim())
    return {
        **record,
        "status": claim.status,
        "label": claim.label,
        "tied": claim.tied,
        "split": claim.split,
        "drop_reasons": claim.drop_reasons,
        "votes": [
            {**vote.data, "annotator": vote.annotator.pseudonym, "simulated": vote.annotator.simulated}
            for vote in [attempt.vote, *counted(votes[claim.item_id], settings)]
        ],
    }
