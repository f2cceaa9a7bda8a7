"""Checks are questions whose gold answer is sure, and of which the manager knows what solves them."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from stumper._api.people import CheckFacts, CheckOutcome
from stumper._core.rules.sampling import shuffled
from stumper._kinds.clips.instances import CheckRow
from stumper._kinds.clips.rules.modalities import Subset, group_of
from stumper_plugin.clips import excerpts, meetings, seen_before, showing, solvers
from stumper_plugin.clips.answering import check_answer
from stumper_plugin.clips.contract import clip_kind
from stumper_plugin.clips.models import Ballot, Clip, ClipCheck, Instance
from stumper_plugin.clips.study import clip_settings
from stumper_plugin.crowd.contract import Checker, Given
from stumper_plugin.crowd.models import Check, Trial
from stumper_plugin.models import Annotator, Item, Stage, Study
from stumper_plugin.work import checks, items


@transaction.atomic
def add(study: Study, row: CheckRow) -> CheckOutcome:
    """It gets an instance of its own, apart from the data set, even where that has the same question."""
    study.lock()
    key, solving = (
        _key(row.clip, row.question, row.options),
        [frozenset(modalities) for modalities in row.solved_by],
    )
    if (own := ClipCheck.objects.filter(known__study=study, known__key=key).first()) is None:
        instance = Instance.all_pools.create(
            study=study,
            key=f"check-{key}",
            clip=Clip.objects.get_or_create(study=study, name=row.clip)[0],
            pool=Instance.CHECK,
            lot=0,
            columns={},
            **row.model_dump(include={"question", "options", "answer", "start", "end"}),
        )
        _create(instance, key, solving)
        outcome: CheckOutcome = "added"
    elif own.known.promoted:
        return "duplicates"
    elif _change(own, row) | solvers.set_solvers(own, solving):
        checks.set_retired(own.known, False)
        outcome = "changed"
    else:
        outcome = "duplicates"
    # Only what is not cut yet is tried.
    excerpts.ask_for(Instance.all_pools.filter(study=study, key=f"check-{key}").exclude(clip__sources={}))
    return outcome


def _change(own: ClipCheck, row: CheckRow) -> bool:
    instance = own.instance
    before = instance.answer, instance.start, instance.end
    if before[1:] != (row.start, row.end):
        instance.parts = {}
    instance.answer, instance.start, instance.end = row.answer, row.start, row.end
    instance.save(update_fields=["answer", "start", "end", "parts"])
    return before != (row.answer, row.start, row.end)


def _key(clip: str, question: str, options: list[str]) -> str:
    return checks.key_of(clip, question, options)


def _create(instance: Instance, key: str, solving: list[Subset]) -> None:
    check = checks.create(instance.study, key, promoted=instance.pool != Instance.CHECK)
    solvers.set_solvers(ClipCheck.objects.create(known=check, instance=instance), solving)


def _subset_of(stage: Stage) -> Subset:
    return next(subset for subset in clip_settings(stage.study).tiers if group_of(subset) == stage.name)


class ClipChecker(Checker):
    def open_to(self, annotator: Annotator, stage: Stage) -> QuerySet[Check]:
        fresh = meetings.is_fresh(annotator, "on_clip__instance__clip", stage)
        answered = annotator.exposures.filter(
            item__ballot__instance__clip=OuterRef("on_clip__instance__clip"),
            item__ballot__instance__question=OuterRef("on_clip__instance__question"),
        )
        return _usable(stage).filter(fresh, ~Exists(answered))

    def serve(self, trial: Trial) -> None:
        annotator, instance = trial.annotator, trial.known.on_clip.instance
        order = shuffled(
            f"{annotator.study.uid}:{annotator.pk}:check:{trial.known_id}", len(instance.options)
        )
        trial.data = showing.item_data(instance, _subset_of(trial.stage))
        trial.panel = {"options": [instance.options[index] for index in order]}
        meetings.record(annotator, instance.clip_id, trial.stage)
        same = Item.objects.filter(
            ballot__instance__clip=instance.clip_id, ballot__instance__question=instance.question
        )
        for item in same:
            items.bar(annotator.pk, item.pk)

    def read(self, trial: Trial, sent: dict[str, Any]) -> Given:
        instance = trial.known.on_clip.instance
        check_answer(trial.annotator, instance, trial.data, sent, trial.served_at)
        if "seen_before" in sent:
            seen_before.note_on_check(trial.annotator, instance.clip_id)
        return Given(
            trial.panel["options"][sent["option"]], sent["answerable"] == "yes", "seen_before" in sent
        )

    def is_right(self, check: Check, answer: str) -> bool:
        instance = check.on_clip.instance
        return answer.casefold() == str(instance.options[instance.gold]).casefold()

    def describe(self, check: Check) -> CheckFacts:
        instance = check.on_clip.instance
        return {
            "question": instance.question,
            "accepted": [instance.options[instance.gold]],
            "image": showing.strip_of(instance),
            "clip": instance.clip.name,
            "groups": sorted(check.on_clip.solvers.values_list("group", flat=True)),
            "cutting": instance.due_at is not None,
            "missing": instance.missing
            if instance.clip.sources
            else {"clip": "no file of that name was found"},
        }

    def promote(self, study: Study, most: int) -> int:
        solved = Ballot.objects.filter(item__stage__study=study, solvable=True).values("instance")
        added = 0
        for instance in clip_kind(study).exported(study).filter(pk__in=solved, as_check=None).order_by("lot"):
            if instance.gold != instance.answer:
                continue
            key = _key(instance.clip.name, instance.question, instance.options)
            if (solving := solvers.unanimous(instance)) and not study.checks.filter(key=key).exists():
                _create(instance, key, solving)
                if (added := added + 1) == most:
                    break
        return added

    def warnings(self, study: Study) -> list[str]:
        singles = [group_of(frozenset([modality])) for modality in clip_settings(study).modalities]
        return [
            f"The {stage.name} group can solve no check, so its people are neither qualified nor checked."
            for stage in study.stages.filter(name__in=singles)
            if not _usable(stage).filter(retired=False).exists()
        ]


def _usable(stage: Stage) -> QuerySet[Check]:
    """Nobody is given a check that their modalities cannot solve, so nobody is scored on one."""
    solved = stage.study.checks.filter(on_clip__solvers__group=stage.name)
    if subset := _subset_of(stage):
        return solved.filter(on_clip__instance__parts__has_keys=sorted(subset))
    return solved.none()
