"""What a chunk of a run asks of the model, and how its answers are stored."""

from typing import Any

from django.db import transaction

from stumper._kinds.clips import masking
from stumper_plugin.background.running import GiveUp
from stumper_plugin.clips import masked_model
from stumper_plugin.clips.map_models import Output, Run
from stumper_plugin.clips.models import Instance
from stumper_plugin.modality.extend import refits, runs
from stumper_plugin.modality.models import Chunk


def plan(chunk: Chunk) -> masking.ChunkPlan:
    run, by_id = chunk.run, Instance.objects.select_related("clip").in_bulk(chunk.instances)
    listed = (by_id[pk] for pk in chunk.instances if pk in by_id)
    instances = [instance for instance in listed if instance.answer is not None and not instance.dropped]
    halves = runs.scorers(run, instances) if chunk.step == "score" else {}
    asked = [
        {
            **what_is_asked(instance),
            "gold": instance.gold if chunk.step == "fit" else None,
            "halves": halves.get(instance.pk, []),
        }
        for instance in instances
    ]
    return masking.ChunkPlan.model_validate(
        {
            "run": str(run.uid),
            "recipe": masked_model.recipe_for(run.study, run),
            "step": chunk.step,
            "half": chunk.half,
            "questions": asked,
        }
    )


def blame(planned: masking.ChunkPlan, progress: float) -> str:
    """Names the question that a chunk had come to."""
    rest = planned.questions[round(progress * len(planned.questions)) :]
    instance = Instance.objects.filter(pk=rest[0].id).first() if rest and planned.step != "fit" else None
    return f", at question {instance.key}, which `stumper drop` would leave out" if instance else ""


@transaction.atomic
def store(chunk: Chunk, planned: masking.ChunkPlan, version: str, rows: list[dict[str, Any]]) -> None:
    store_rows(chunk, planned, version, rows)
    finish(chunk)


@transaction.atomic
def finish(chunk: Chunk) -> None:
    chunk.run.study.lock()
    chunk.finish(done=True, progress=1)
    if not runs.open_next_step(run := Run.objects.get(pk=chunk.run_id)):
        refits.use(run)


@transaction.atomic
def store_rows(chunk: Chunk, planned: masking.ChunkPlan, version: str, rows: list[dict[str, Any]]) -> None:
    chunk.run.study.lock()
    # Raises if the run has been replaced.
    chunk.change(failure="")
    run = Run.objects.get(pk=chunk.run_id)
    if run.version not in ("", version):
        raise GiveUp(f"the model has changed from {run.version} to {version}; see `extend --afresh`")
    Run.objects.filter(pk=run.pk).update(version=version)
    asked = {question.id: question for question in planned.questions}
    # A question or its files may have been replaced meanwhile.
    now = Instance.objects.filter(pk__in={row["id"] for row in rows}).select_related("clip")
    same = {
        instance.pk
        for instance in now
        if what_is_asked(instance) == asked[instance.pk].model_dump(exclude={"gold", "halves"})
    }
    outputs = (
        Output(run=run, instance_id=id, own=row["model"] == asked[id].halves[0], **row)
        for row in rows
        if (id := row.pop("id")) in same
    )
    Output.objects.bulk_create(outputs, ignore_conflicts=True)


def what_is_asked(instance: Instance) -> dict[str, Any]:
    shown = {name: getattr(instance, name) for name in ("id", "start", "end", "options")}
    return {**shown, "sources": instance.clip.sources, "text": instance.question}
