from typing import Any

from stumper._plans import Plan, Result
from stumper_plugin.adversarial import evaluating, retraining, versions
from stumper_plugin.kinds import Trainer
from stumper_plugin.models import Job, Study


class PoolTrainer(Trainer):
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
