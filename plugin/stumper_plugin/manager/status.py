"""A study's progress, and what holds it up."""

from typing import Literal, cast

from django.db.models import Count

from stumper._api.studies import RoundStatus, Status
from stumper_plugin import backend
from stumper_plugin.kinds import kind_of
from stumper_plugin.manager import failures
from stumper_plugin.manager.next_step import next_step
from stumper_plugin.models import Item, Round, Slot, Stage, Study
from stumper_plugin.people import recruiting, roster
from stumper_plugin.people import status as crowd_status
from stumper_plugin.prolific import submissions
from stumper_plugin.work import costs, jobs, media_failures


def status(study: Study) -> Status:
    stages = study.round_stages
    simulated = list(study.annotators.exclude(link_digest="").values_list("simulated", flat=True))
    kind, everyone = kind_of(study.settings), roster.listing(study)
    crowd = crowd_status.overview(study, everyone)
    rounds = list(study.rounds.filter(number__gt=0).order_by("number"))
    shared: Status = {
        "name": study.name,
        "kind": study.settings.kind,
        "rehearsal": study.settings.rehearsal,
        "state": cast(Literal["running", "paused", "stopped"], study.state),
        "next_step": {"code": "wait", "detail": ""},
        "goal": kind.goal(study),
        "spending": costs.spending(study),
        "edits": kind.edits(study),
        "annotators": len(simulated),
        "simulated_annotators": sum(simulated),
        "rounds": [_round(round, stages) for round in rounds],
        "model_jobs": [jobs.describe(job) for job in jobs.latest(study).order_by("pk")],
        "model_devices": [device["detail"] for device in backend.devices()],
        "jobs_due": Item.objects.filter(stage__study=study, due_at__isnull=False).count()
        + study.annotators.filter(recount_due=True).count(),
        "crowd": crowd,
        "people_needed": {},
        "warnings": [],
    }
    result = kind.status(study, shared, rounds)
    result["warnings"] += crowd_status.warnings(study, crowd) + failures.warnings(study)
    result["warnings"] += media_failures.warnings(study) + recruiting.shortage(study, result)
    result["warnings"] += submissions.warnings(study)
    result["next_step"] = next_step(study, result, sum(person["owed"] for person in everyone))
    return result


def _round(round: Round, stages: list[Stage]) -> RoundStatus:
    slots = {stage.name: dict.fromkeys(Slot.State.values, 0) for stage in stages}
    names = {stage.pk: stage.name for stage in stages}
    for stage, state, count in round.slots.values_list("stage", "state").annotate(count=Count("*")):
        slots[names[stage]][state] = count
    return {
        "number": round.number,
        "finished": round.finished_at is not None,
        "closed_stages": [stage.name for stage in stages if not round.is_open(stage)],
        "affected_by": sorted(round.affected_by),
        "slots": slots,
    }
