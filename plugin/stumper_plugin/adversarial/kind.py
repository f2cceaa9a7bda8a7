from typing import Any

from django.db.models import Count, Q

from stumper._settings import AdversarialSettings, StudySettings
from stumper_plugin.adversarial.models import Attempt, Claim
from stumper_plugin.adversarial.records import records
from stumper_plugin.adversarial.study import WRITE, settings_of
from stumper_plugin.adversarial.verifying import Verifying
from stumper_plugin.adversarial.writing import Writing
from stumper_plugin.kinds import Kind
from stumper_plugin.models import Medium, Round, Study
from stumper_plugin.work import items


class Adversarial(Kind):
    stages = (Writing(), Verifying())

    def models_of(self, settings: StudySettings) -> list[str]:
        assert isinstance(settings, AdversarialSettings)
        return settings.models

    def open_medium(self, medium: Medium, round: Round) -> None:
        study = round.study
        items.create_item(
            study.stages.get(name=WRITE), round, medium, {"image": medium.url}, settings_of(study).writers
        )

    def counts(self, round: Round) -> dict[str, int]:
        decided = (Claim.Status.CONFIRMED, Claim.Status.REFUTED, Claim.Status.DROPPED)
        counts: dict[str, int] = Attempt.objects.filter(item__round=round).aggregate(
            asked=Count("pk"),
            claimed=Count("pk", filter=Q(verdict=Attempt.Verdict.WRONG)),
            **{status.value: Count("pk", filter=Q(claim__status=status)) for status in decided},
        )
        return {**counts, "pending": counts["claimed"] - sum(counts[status] for status in decided)}

    def records(self, study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
        return records(study, after, task_id)


KIND = Adversarial()
