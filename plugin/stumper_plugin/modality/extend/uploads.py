"""Masked probabilities from a model that the manager has run elsewhere."""

from django.db import transaction

from stumper import InputError
from stumper._api.routes import ById
from stumper._core.formats.tables import text_of
from stumper._kinds.clips.formats.probabilities import Row
from stumper._kinds.clips.rules.masks import masks_of, name_of
from stumper._kinds.modality.extending import OutputBatch
from stumper_plugin.clips.map_models import Output, Run
from stumper_plugin.clips.models import Instance
from stumper_plugin.modality.extend import refits
from stumper_plugin.modality.study import settings_of
from stumper_plugin.models import Study


@transaction.atomic
def add(study: Study, batch: OutputBatch) -> ById:
    """They count only once the last batch is in, so a bad row or a broken upload changes nothing."""
    study.lock()
    if batch["run"] is None:
        study.runs.filter(recipe={}, complete=False).delete()
        run = Run.objects.create(study=study, version=batch["file"])
    elif (begun := Run.objects.filter(pk=batch["run"], study=study, complete=False).first()) is None:
        raise InputError("another run has taken this upload's place")
    else:
        run = begun
    by_key = {
        instance.key: instance
        for instance in study.instances.filter(key__in={text_of(row.id) for row in batch["rows"].values()})
    }
    scored = set(run.outputs.filter(instance__in=by_key.values()).values_list("instance", flat=True))
    outputs = []
    for number, row in batch["rows"].items():
        try:
            instance = by_key.get(text_of(row.id))
            outputs.append(output := _output(study, row, instance))
        except InputError as error:
            raise InputError(f"{batch['file']}, row {number}: {error}") from None
        output.run, output.own = run, output.instance_id not in scored
        scored.add(output.instance_id)
    Output.objects.bulk_create(outputs, ignore_conflicts=True)
    if batch["last"]:
        study.runs.exclude(pk=run.pk).delete()
        refits.use(run)
    return {"id": run.pk}


def _output(study: Study, row: Row, instance: Instance | None) -> Output:
    if instance is None or instance.answer is None:
        raise InputError(f"{study.name} has no question with the id {text_of(row.id)!r} and a gold answer")
    (modalities, table), own = row.table(), settings_of(study).modalities
    if table is None or not modalities or not modalities <= set(own):
        raise InputError(f"its keys must name subsets of the study's modalities: {', '.join(own)}")
    # The options must be in the study's order, which only these three can show.
    if table.shape[1] != len(instance.options):
        raise InputError(f"it has {table.shape[1]} options, and the study's question {len(instance.options)}")
    if row.options is not None and list(map(text_of, row.options)) != list(map(text_of, instance.options)):
        raise InputError(f"its options are not the study's, in this order: {'; '.join(instance.options)}")
    if row.answer not in (instance.answer, instance.gold):
        raise InputError(f"its answer is {row.answer}, and the study's is {instance.gold}, counted from 0")
    listed = table.astype(float).round(7).tolist()
    probabilities = dict(zip(map(name_of, masks_of(modalities)), listed, strict=True))
    return Output(
        instance=instance,
        model=text_of(row.model)[:200],
        probabilities=probabilities,
        votes=row.votes,
        omitted=row.omitted,
    )
