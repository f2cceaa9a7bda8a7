from stumper._kinds.clips.stored_forests import version_of
from stumper._kinds.modality.api import ExtensionStatus
from stumper_plugin.clips import stored_map
from stumper_plugin.clips.map_models import Refit
from stumper_plugin.crowd import model_usage
from stumper_plugin.modality.extend import refits, reviews, runs, sensitive
from stumper_plugin.modality.study import settings_of
from stumper_plugin.models import Study


def overview(study: Study) -> ExtensionStatus:
    # In the order in which work passes from one to the next, so that it is never seen in neither.
    run = runs.describe(latest) if (latest := runs.latest(study)) else None
    behind = refits.behind().filter(study=study).exists()
    refit = Refit.objects.filter(study=study).select_related("forests").defer("doubtful").first()
    own, forests = reviews.of(study), refit and refit.forests
    served = settings_of(study).served
    return {
        "served_models": model_usage.summary(served, model_usage.rows_by_model(study, served)),
        "currency": study.settings.pay.currency,
        "run": {**run, "questions": stored_map.mapped(study).count()} if run else None,
        "forests": {
            "version": version_of(forests.digest) if forests and forests.modalities else None,
            "modalities": forests.modalities if forests else [],
            "not_yet": forests.not_yet if forests else {},
            "versions": study.forest_versions.exclude(modalities=[]).count(),
            "refit_due": behind,
            "failure": refit.failure or None,
        }
        if refit
        else None,
        "reviews": {
            "preparing": own.filter(item=None).count(),
            "open": own.filter(item__isnull=False, vote=None).count(),
            "done": own.filter(vote__isnull=False).count(),
        },
    }


def warnings(study: Study, status: ExtensionStatus) -> list[str]:
    served = settings_of(study).served
    said = model_usage.warnings(served, model_usage.rows_by_model(study, served)) if served else []
    if status["run"] and status["run"]["detail"]:
        said.append(
            f"The model's run has stopped: {status['run']['detail']}. `stumper extend` goes on with it."
        )
    elif (
        status["run"]
        and status["run"]["state"] == "done"
        and sensitive.is_awaited(study)
        and sensitive.is_held_back(study)
    ):
        said.append("The sensitive sample waits until half of the unsampled questions are scored.")
    if (forests := status["forests"]) and forests["failure"]:
        then = "will be tried again" if forests["refit_due"] else "waits for `stumper retry`"
        said.append(f"Refitting the forests failed, and {then}: {forests['failure']}")
    if status["reviews"]["open"] and not study.available_people().filter(role=reviews.STAGE).exists():
        said.append("Reviews are open, and nobody has that role. Use `stumper invite --role review`.")
    return said
