"""Plans a masked model's run, so that no instance is scored by a model that was fine-tuned on it."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Sum
from django.utils import timezone

from stumper import InputError
from stumper._core.chat.settings import id_of
from stumper._core.rules.sampling import lot
from stumper._kinds.clips.masking import STEPS, TRAINED, UNTRAINED, Recipe, Step, recipe_of
from stumper._kinds.clips.rules import halves
from stumper._kinds.modality.api import ListedRun
from stumper_plugin.clips import stored_map
from stumper_plugin.clips.map_models import Output, Run
from stumper_plugin.clips.models import Instance
from stumper_plugin.modality.models import Chunk
from stumper_plugin.modality.study import is_selected, settings_of
from stumper_plugin.models import Study

# A minute or two on a CPU, which is all that a killed worker loses.
CHUNK_SIZE = 24


def latest(study: Study) -> Run | None:
    """An upload counts only once it is complete."""
    return study.runs.exclude(recipe={}, complete=False).order_by("pk").last()


def is_running(study: Study) -> bool:
    return Chunk.objects.filter(run__study=study, run__stopped="", done=False).exists()


@transaction.atomic
def start(study: Study, afresh: bool) -> None:
    """Goes on with the newest run whose settings still hold, and scores just what it lacks."""
    study.lock()
    if not afresh and (run := latest(study)) and not run.recipe:
        # The manager has only sent clips, and their uploaded scores stay.
        return
    settings = settings_of(study)
    data = settings.model_dump(include={"train_on": True, "train_size": True, "ood": {"column", "values"}})
    wanted = recipe_of(settings)
    if not _ready(study).exists():
        raise InputError(f"{study.name} has no question with a gold answer and a clip; add some first")
    trained = training(study) if settings.model in TRAINED else {}
    run = next((earlier for earlier in study.runs.order_by("-pk") if _goes_on(earlier, wanted, data)), None)
    # A run that began before most clips had come was fine-tuned on too little.
    if run and not afresh and _size(trained) <= 2 * _size(run.trained):
        study.runs.filter(pk__gt=run.pk, complete=False).delete()
    else:
        run = _replace(study, recipe=wanted.model_dump() | data, trained=trained)
        training_ids = {pk for half in run.trained.values() for pk in half}
        add_chunks(run, "encode", [pk for pk in _by_span(_ready(study)) if pk in training_ids])
        for half, instances in run.trained.items():
            Chunk.objects.create(run=run, step="fit", half=half, instances=instances, size=len(instances))
    Run.objects.filter(pk=run.pk).update(stopped="", failed=False)
    run.chunks.filter(done=False, holder=None).update(tries=0)
    if not run.chunks.filter(done=False).exists():
        run.chunks.filter(step="score").delete()
    planned = {
        pk
        for ids in run.chunks.filter(step="score", done=False).values_list("instances", flat=True)
        for pk in ids
    }
    unscored = _ready(study).filter(~Exists(Output.objects.filter(run=run, instance=OuterRef("pk"))))
    add_chunks(run, "score", [pk for pk in _by_span(unscored) if pk not in planned])
    open_next_step(run)


def _goes_on(run: Run, wanted: Recipe, data: dict[str, Any]) -> bool:
    if not run.recipe or any(run.recipe[name] != value for name, value in data.items()):
        return False
    return wanted.gives_the_scores_of(Recipe.model_validate(run.recipe).pinned_to(run.version))


def _replace(study: Study, **fields: Any) -> Run:
    """The run in use stays until the new one is complete."""
    stop(study, "another run took its place")
    study.runs.filter(complete=False).delete()
    return Run.objects.create(study=study, **fields)


def stop(study: Study, why: str, *, failed: bool = False) -> bool:
    unfinished = Chunk.objects.filter(run__study=study, run__stopped="", done=False)
    runs = list(unfinished.values_list("run", flat=True).distinct())
    unfinished.update(due_at=None, holder=None, progress=0)
    return bool(Run.objects.filter(pk__in=runs).update(stopped=why, failed=failed))


def add_chunks(run: Run, step: Step, instances: Sequence[int]) -> None:
    parts = (instances[at : at + CHUNK_SIZE] for at in range(0, len(instances), CHUNK_SIZE))
    Chunk.objects.bulk_create(Chunk(run=run, step=step, instances=part, size=len(part)) for part in parts)


def open_next_step(run: Run) -> bool:
    """Returns whether any is left."""
    for step in STEPS:
        if (unfinished := run.chunks.filter(step=step, done=False)).exists():
            unfinished.filter(due_at=None).update(due_at=timezone.now())
            return True
    return False


def scorers(run: Run, instances: Iterable[Instance]) -> dict[int, list[str]]:
    """Each instance's own model first. Both halves' models score the seed, for forests of their own."""
    trained = {half: set(ids) for half, ids in run.trained.items()}
    if not trained:
        return {instance.pk: [UNTRAINED] for instance in instances}
    return {
        instance.pk: halves.scorers(
            instance.pk, instance.clip.name, run.recipe["seed"], trained, instance.sampled
        )
        for instance in instances
    }


def describe(run: Run) -> ListedRun:
    unfinished = run.chunks.filter(done=False)
    step = next((name for name in STEPS if unfinished.filter(step=name).exists()), None)
    counts = run.chunks.filter(step=step or "score").aggregate(
        done=Sum(F("size") * F("progress"), default=0), total=Sum("size", default=0)
    )
    state = "stopped" if run.stopped else "running" if step or not run.complete else "done"
    return {
        "model": id_of(Recipe.model_validate(run.recipe).pinned_to(run.version).model)
        if run.recipe
        else "uploaded",
        "version": run.version or None,
        "state": state,
        "detail": run.stopped or None,
        "progress": step and {"step": step, "done": int(counts["done"]), "total": counts["total"]},
        "trained_on": _size(run.trained),
        "scored": run.outputs.filter(own=True).count(),
        "in_use": used.version if (used := stored_map.run_in_use(run.study)) else None,
    }


def _by_span(instances: QuerySet[Instance]) -> Iterable[int]:
    """Questions on one span follow each other, and share its encoding."""
    return instances.order_by("clip", "start", "end", "pk").values_list("pk", flat=True)


def _size(trained: dict[str, list[int]]) -> int:
    return sum(map(len, trained.values()))


def _ready(study: Study) -> QuerySet[Instance]:
    return study.instances.filter(answer__isnull=False, dropped=False).exclude(clip__sources={})


def training(study: Study) -> dict[str, list[int]]:
    settings = settings_of(study)
    free = _ready(study).filter(sampled=False, pool=Instance.Sample.RANDOM)
    chosen = [
        (lot(settings.seed, "train", key), pk, clip)
        for pk, key, clip, file, columns in free.values_list("pk", "key", "clip__name", "file", "columns")
        if settings.train_on is None or is_selected(settings.train_on, clip, file, columns)
    ]
    if (wanted := settings.train_on) and not chosen:
        raise InputError(
            f"train_on: no question outside the sample has a clip, and {' or '.join(wanted.values)} "
            f"in a column named {wanted.column}"
        )
    return halves.split({pk: clip for _, pk, clip in sorted(chosen)[: settings.train_size]}, settings.seed)
