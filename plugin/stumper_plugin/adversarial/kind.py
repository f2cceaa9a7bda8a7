from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from stumper._settings import AdversarialSettings, StudySettings
from stumper_plugin.adversarial import admission, retraining, status, versions
from stumper_plugin.adversarial.models import ModelVersion
from stumper_plugin.adversarial.next_round import next_round
from stumper_plugin.adversarial.records import records
from stumper_plugin.adversarial.trainer import PoolTrainer
from stumper_plugin.adversarial.verifying import Verifying
from stumper_plugin.adversarial.writing import Writing
from stumper_plugin.kinds import Kind, StageRules
from stumper_plugin.models import Round, Study


class Adversarial(Kind):
    trainer = PoolTrainer()

    def stages(self, settings: StudySettings) -> Sequence[StageRules]:
        return Writing(), Verifying()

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

    def sweep(self, studies: QuerySet[Study]) -> None:
        admission.sweep(studies)

    def why_idle(self, study: Study) -> str:
        return waiting.detail if (waiting := next_round(study)) else "Add images to start one."

    def is_over(self, study: Study) -> bool:
        return bool(next_round(study)) and not study.media.filter(round=None).exists()

    def expects_more(self, round: Round) -> bool:
        return bool(admission.room(round.study, round)) and round.study.media.filter(round=None).exists()

    def overview(self, study: Study) -> dict[str, Any]:
        return status.overview(study)

    def on_round_end(self, round: Round) -> None:
        retraining.after_round(round)

    def counts(self, round: Round) -> dict[str, Any]:
        return {"images": round.media.count(), "questions": status.questions(round)}

    def records(self, study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
        return records(study, after, task_id)


KIND = Adversarial()
