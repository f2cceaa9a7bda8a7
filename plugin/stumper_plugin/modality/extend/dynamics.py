"""Training dynamics: the masked model is fine-tuned afresh, and watched after each epoch."""

from stumper import InputError
from stumper._api.studies import JobOutcome, JobReport
from stumper._core.chat.settings import id_of
from stumper._kinds.clips.masking import BUILT_IN, TRAINED, Asked, Dynamics, recipe_of
from stumper._kinds.clips.rules.halves import FEWEST
from stumper._kinds.modality.api import CurveRecord, DynamicsWanted
from stumper._kinds.plans import Plan, Task, TaskResult
from stumper_plugin.clips import masked_model, stored_map
from stumper_plugin.clips.models import Instance
from stumper_plugin.modality.extend import runs
from stumper_plugin.modality.extend.chunks import what_is_asked
from stumper_plugin.modality.models import Curve
from stumper_plugin.modality.study import settings_of
from stumper_plugin.models import Job, Study
from stumper_plugin.work import jobs

PURPOSE = "dynamics"


def request(study: Study, wanted: DynamicsWanted) -> JobReport:
    _training(study)
    return jobs.experiment(study, None, PURPOSE, wanted)


def _training(study: Study) -> set[int]:
    if (model := settings_of(study).model) not in TRAINED:
        raise InputError(
            f"only {' and '.join(BUILT_IN)} can be fine-tuned, and this study's model is {id_of(model)}"
        )
    if not (halves := runs.training(study)):
        raise InputError(
            f"fine-tuning needs {FEWEST} questions outside the sample in each half of the clips; "
            "`stumper extend STUDY FOLDER` sends further clips, and `train_size` limits the questions"
        )
    return {pk for half in halves.values() for pk in half}


def plan(job: Job) -> Plan:
    study, train, recipe = job.study, _training(job.study), recipe_of(settings_of(job.study))
    run, reused = stored_map.run_in_use(study), ""
    if run and run.recipe and recipe.gives_the_scores_of(its_own := masked_model.recipe_for(study, run)):
        recipe, reused = its_own, str(run.uid)
    sample = stored_map.mapped(study).filter(sampled=True, pool=Instance.Sample.RANDOM, sensitive_to="")
    ids = train | set(sample.exclude(clip__sources={}).values_list("pk", flat=True))
    # Questions on one span follow each other, and share its encoding.
    instances = sorted(
        Instance.objects.select_related("clip").in_bulk(ids).values(),
        key=lambda instance: (instance.clip_id, instance.start, instance.pk),
    )
    asked = [Asked(**what_is_asked(instance), gold=instance.gold) for instance in instances]
    wanted = Dynamics(
        run=reused,
        recipe=recipe,
        epochs=job.options["epochs"],
        train=[question for question in asked if question.id in train],
        held_out=[question for question in asked if question.id not in train],
    )
    return Plan(tasks=[Task(model=id_of(recipe.model))], dynamics=wanted)


def record(job: Job, plan: Plan, results: list[TaskResult]) -> list[JobOutcome]:
    [result], wanted = results, plan.dynamics
    assert wanted is not None
    if result.failed:
        return [{"outcome": "failed", "detail": f"The masked model failed: {result.failed}."}]
    Curve.objects.filter(instance__study=job.study).delete()
    still = set(job.study.instances.values_list("pk", flat=True))
    Curve.objects.bulk_create(
        Curve(
            instance_id=question.id,
            model_version=result.name,
            gold=question.gold or 0,
            trained_on=trained_on,
            probabilities=result.curves[question.id],
        )
        for trained_on, asked in ((True, wanted.train), (False, wanted.held_out))
        for question in asked
        if question.id in still
    )
    counts = f"{len(wanted.train)} training and {len(wanted.held_out)} sampled questions"
    return [{"outcome": "done", "detail": f"{counts} were followed through {wanted.epochs} epochs."}]


def curves(study: Study) -> list[CurveRecord]:
    own = (
        Curve.objects.filter(instance__in=stored_map.mapped(study))
        .select_related("instance")
        .order_by("instance")
    )
    return [
        {
            "id": curve.instance.key,
            "model_version": curve.model_version,
            "trained_on": curve.trained_on,
            "probabilities": curve.probabilities,
        }
        for curve in own
        if curve.gold == curve.instance.gold
    ]
