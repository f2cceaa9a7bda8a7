"""Refits a study's forests, draws its sensitive sample, and has the ML backend pre-annotate its reviews."""

import logging
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from django.db import connection, transaction

from stumper import StumperError
from stumper._formats.atomic import write_bytes
from stumper._formats.probabilities import Outputs, collect
from stumper._home import Home
from stumper._map.evidence import Evidence
from stumper._map.stored import Forests, certainty, version_of
from stumper._rules.masks import Floats, sensitivity
from stumper_plugin import backend
from stumper_plugin.modality.extend import inputs, refits, reviews, runs, sensitive
from stumper_plugin.modality.models import ForestVersion, Instance, Refit
from stumper_plugin.modality.study import settings_of
from stumper_plugin.models import Study
from stumper_plugin.work.jobs import Lost

logger = logging.getLogger(__name__)

_MOST_DOUBTFUL = 10_000
_AT_ONCE = 500


class _Fitted(NamedTuple):
    forests: Forests
    doubtful: list[str]
    sensitive: dict[str, list[str]]


def run(refit_id: int) -> None:
    if (refit := refits.take(refit_id)) is None:
        return
    with suppress(Lost):
        try:
            _carry_out(refit)
        except Lost:
            raise
        except Exception as error:
            logger.warning(
                "The forests of %s failed: %s",
                refit.study.name,
                error,
                exc_info=not isinstance(error, StumperError),
            )
            refits.fail(refit, str(error) or type(error).__name__)


def _carry_out(refit: Refit) -> None:
    study, run = refit.study, runs.in_use(refit.study)
    with ThreadPoolExecutor(1) as beside:
        fitting = beside.submit(_fit, study)
        while wait([fitting], timeout=2).not_done:
            refits.beat(refit)
    forests, doubtful, ranked = fitting.result()
    write_bytes(Home.from_environment().forests(forests.digest), forests.model_dump_json().encode())
    with transaction.atomic():
        study.lock()
        facts = {"modalities": list(forests.forests), "not_yet": forests.not_yet}
        version, _ = ForestVersion.objects.get_or_create(study=study, digest=forests.digest, defaults=facts)
        refits.change(refit, forests=version, doubtful=doubtful, run_uid=run and run.uid)
        sensitive.draw(study, ranked)
    _annotate(refit, forests.digest)
    refits.finish(refit)


def _fit(study: Study) -> _Fitted:
    # Importing scikit-learn takes seconds, and most workers never need it.
    from stumper._map.forests import fit_all

    try:
        settings, labels = settings_of(study), list(inputs.labels(study))
        outputs = collect(
            (row for each in inputs.everything(study) for row in each["rows"]), settings.modalities
        )
    finally:
        connection.close()
    known = (each for each in labels if each.id in outputs.places)
    evidence = Evidence(outputs, known, settings.seed, (settings.split.train, settings.split.val))
    forests = fit_all(evidence)
    free = np.all(
        [evidence.usable(name) & ~evidence.alone(name).given for name in outputs.modalities], axis=0
    )
    doubt = np.where(free, 1.5 - certainty(forests.predict(outputs)), 0)
    table, gold = outputs.of(outputs.scored)
    ranked = {}
    for name in outputs.modalities:
        fall = np.zeros(len(free))
        fall[outputs.scored] = sensitivity(table, gold, outputs.modalities, name)
        ranked[name] = _highest_first(outputs, fall)
    return _Fitted(forests, _highest_first(outputs, doubt)[:_MOST_DOUBTFUL], ranked)


def _highest_first(outputs: Outputs, values: Floats) -> list[str]:
    """The ids of those above 0."""
    return [outputs.questions[at].id for at in np.argsort(-values, kind="stable") if values[at] > 0]


def _annotate(refit: Refit, digest: str) -> None:
    study, listed = refit.study, reviews.unseen(refit.study).values_list("instance", "prediction")
    stale = [pk for pk, known in listed if (known or {}).get("model_version") != version_of(digest)]
    for start in range(0, len(stale), _AT_ONCE):
        refits.beat(refit)
        found = inputs.rows(study, Instance.objects.filter(pk__in=stale[start : start + _AT_ONCE]))
        tasks = [{"id": each["id"], "data": each["rows"][0]} for each in found]
        results = backend.pre_annotations(digest, tasks)
        reviews.annotate(study, {task["id"]: each for task, each in zip(tasks, results, strict=True)})
