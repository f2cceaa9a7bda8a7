"""Each attempt with all that followed from it, as the export and the simulation read it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from stumper._rules.split import split_of_question
from stumper._settings import AdversarialSettings
from stumper_plugin.adversarial.models import Attempt, Claim
from stumper_plugin.adversarial.study import image_split, settings_of
from stumper_plugin.adversarial.verifiers import counted
from stumper_plugin.models import Study, Vote

PAGE = 2000

# The export reads a million votes, so these are plain rows and not model instances.
_ATTEMPT = {
    "id": "pk",
    "round": "round__number",
    "image_id": "item__medium__number",
    "file_name": "item__medium__file_name",
    "question": "question",
    "writer": "annotator__pseudonym",
    "simulated": "annotator__simulated",
    "try": "number",
    "task": "vote",
    "model": "model_version",
    "model_answer": "model_answer",
    "verdict": "verdict",
}
_NOT_ENDED: list[Any] = [None] * 4
_CLAIM = ("status", "label", "tied", "split", "drop_reasons")


def records(study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
    attempts = Attempt.objects.filter(excluded=False, round__in=list(study.rounds.all()), pk__gt=after)
    if task_id is not None:
        attempts = attempts.filter(claim__item__task_id=task_id)
    if not (ids := list(attempts.order_by("pk").values_list("pk", flat=True)[:PAGE])):
        return []
    rows = attempts.filter(pk__lte=ids[-1]).order_by("pk").values_list(*_ATTEMPT.values())
    page = [dict(zip(_ATTEMPT, row, strict=True)) for row in rows]
    claims = {
        each.pop("attempt"): each
        for each in Claim.objects.filter(attempt__in=[each["id"] for each in page]).values(
            "attempt", "item", *_CLAIM
        )
    }
    # Read after the claims, so that a decided claim always comes with all of its votes.
    votes = defaultdict(list)
    verifying = Vote.objects.filter(item__in=[each["item"] for each in claims.values()], excluded=False)
    for item, data, person in verifying.order_by("pk").values_list("item", "data", "annotator"):
        votes[item].append((data, person))
    endings = Vote.objects.filter(pk__in={record["task"] for record in page})
    ended: dict[int, list[Any]] = {
        pk: rest for pk, *rest in endings.values_list("pk", "data", "annotator", "started_at", "created_at")
    }
    people = {
        pk: {"annotator": pseudonym, "simulated": simulated}
        for pk, pseudonym, simulated in study.annotators.values_list("pk", "pseudonym", "simulated")
    }
    settings = settings_of(study)
    for record in page:
        data, writer, started, finished = ended.get(record["task"], _NOT_ENDED)
        record["verdict"] = record["verdict"] or None
        record["task_finished"] = finished is not None
        record["task_seconds"] = (finished - started).total_seconds() if finished and started else None
        if record["verdict"] == Attempt.Verdict.WRONG:
            claim = claims.get(record["id"]) or {"item": None, **vars(Claim())}
            others = counted(votes[claim["item"]], settings, lambda vote: vote[0])
            record |= {name: claim[name] for name in _CLAIM}
            record["votes"] = [said | people[person] for said, person in [(data, writer), *others]]
        else:
            record |= {"status": "unverified", "split": _split_of_unverified(record["file_name"], settings)}
    return page


def _split_of_unverified(file_name: str, settings: AdversarialSettings) -> str:
    return split_of_question(
        image_split(file_name, settings),
        confirmed=False,
        train_on_held_out_images=settings.train_on_held_out_images,
    )


def all_records(study: Study) -> Iterator[dict[str, Any]]:
    after = 0
    while page := records(study, after, None):
        yield from page
        after = page[-1]["id"]
