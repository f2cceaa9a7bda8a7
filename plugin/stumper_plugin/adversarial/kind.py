from typing import Any

from django.db.models import Count, Q

from stumper._plans import Plan, Result
from stumper._settings import AdversarialSettings, StudySettings
from stumper_plugin.adversarial import evaluating, retraining, versions
from stumper_plugin.adversarial.models import Attempt, Claim, ModelVersion
from stumper_plugin.adversarial.records import records
from stumper_plugin.adversarial.study import WRITE, settings_of
from stumper_plugin.adversarial.verifying import Verifying
from stumper_plugin.adversarial.writing import Writing
from stumper_plugin.kinds import Kind
from stumper_plugin.models import Job, Medium, Round, Study
from stumper_plugin.work import items


class Adversarial(Kind):
    stages = (Writing(), Verifying())

    def models_of(self, settings: StudySettings) -> list[str]:
        assert isinstance(settings, AdversarialSettings)
        return settings.models

    def on_create(self, study: Study, loaded: dict[str, str]) -> None:
        ModelVersion.objects.bulk_create(
            ModelVersion(study=study, number=number, model=model, name=name, live=True)
            for number, (model, name) in enumerate(loaded.items(), 1)
        )

    def served_models(self, study: Study) -> list[str]:
        return versions.served(study)

    def overview(self, study: Study) -> dict[str, Any]:
        live = versions.numbered(study).filter(live=True)
        return {
            "base_questions": study.base_questions.count(),
            "live_versions": list(live.values("number", "name")),
        }

    def on_round_end(self, round: Round) -> None:
        retraining.after_round(round)

    def train(self, study: Study) -> Job:
        return retraining.on_request(study)

    def plan(self, job: Job) -> Plan:
        return (retraining.plan if job.purpose == retraining.PURPOSE else evaluating.plan)(job)

    def about_to_serve(self, job: Job, plan: Plan, number: int, result: Result) -> str | None:
        task = plan.tasks[number]
        return (
            versions.backend_name(task.model, task.version)
            if retraining.goes_live(job, plan, result)
            else None
        )

    def record(self, job: Job, plan: Plan, results: list[Result]) -> list[dict[str, Any]]:
        return (retraining.record if job.purpose == retraining.PURPOSE else evaluating.record)(
            job, plan, results
        )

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
