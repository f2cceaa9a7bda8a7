"""Draws scenes from the source, and opens them to writers. Callers that draw or open lock the study."""

from contextlib import suppress

from django.db.models import Q, QuerySet

from stumper import ServerError
from stumper._instances import USED_FOR
from stumper_plugin.modality import ballots, excerpts, showing
from stumper_plugin.modality.extend import inputs, runs
from stumper_plugin.modality.models import Ballot, Clip, Instance, Review
from stumper_plugin.models import Item, Study, digest_of
from stumper_plugin.multimodal.models import Commission, Scene
from stumper_plugin.multimodal.scorer import predicted
from stumper_plugin.multimodal.study import WRITE, settings_of
from stumper_plugin.work import items


def look_again(study: Study) -> None:
    Commission.objects.filter(study=study).update(due=True)


def awaited(study: Study) -> QuerySet[Scene]:
    return study.scenes.filter(instance__cut_due_at__isnull=False)


def unusable(study: Study) -> QuerySet[Scene]:
    return study.scenes.filter(item=None, instance__cut_due_at=None)


def draw(study: Study) -> int:
    """A scene that gives no question for the data set is replaced. Returns how many the source lacks."""
    if (last := study.rounds.order_by("number").last()) and last.closed_stages:
        return 0
    spent = Q(written__qualifying=True) | Q(written__vote__excluded=True) | Q(pk__in=unusable(study))
    wanted = max(0, settings_of(study).questions - study.scenes.exclude(spent).count())
    drawn = [_copy(study, each) for each in _unused(study).select_related("clip")[:wanted]]
    for instance in drawn:
        excerpts.ask_for(Instance.all_pools.filter(pk=instance.pk))
    return wanted - len(drawn)


def _unused(study: Study) -> QuerySet[Instance]:
    """By the source's own lots, so they are a random sample, and those that its crowd labelled come first."""
    found = inputs.mapped(study.commission.source).filter(pool=Instance.Sample.RANDOM, missing={})
    for modality in settings_of(study).modalities:
        found = found.filter(
            clip__sources__has_any_keys=[each for each in USED_FOR if modality in USED_FOR[each]]
        )
    return found.exclude(key__in=study.scenes.values("original")).order_by("lot")


def _copy(study: Study, original: Instance) -> Instance:
    clip, _ = Clip.objects.get_or_create(study=study, name=original.clip.name)
    if not study.scenes.filter(instance__clip=clip).exists():
        Clip.objects.filter(pk=clip.pk).update(sources=original.clip.sources)
    copied = ("question", "options", "start", "end", "columns", "lot")
    instance = Instance.all_pools.create(
        study=study,
        key=f"scene-{digest_of(original.key)}",
        clip=clip,
        pool=Instance.SCENE,
        answer=original.gold,
        **{name: getattr(original, name) for name in copied},
    )
    Scene.objects.create(study=study, instance=instance, original=original.key)
    return instance


def open_to_writers(scene: Scene) -> None:
    instance, study = scene.instance, scene.study
    if scene.item is None and instance.medium and not instance.missing:
        stage, last = study.stage_named(WRITE), study.rounds.order_by("number").last()
        round = last if last and not last.is_open(stage) else ballots.running_round(stage)
        data = showing.item_data(instance, frozenset(settings_of(study).modalities))
        if "video" in instance.parts:
            data["video"] = instance.medium.url_of(instance.parts["video"]["file"])
        # Label Studio needs a text to attach the record to.
        data["question"] = "A scene"
        names = {"clip": instance.clip.name, "original": scene.original}
        scene.item = items.create_item(stage, round, instance.medium, data, 1, None, **names)
        scene.save(update_fields=["item"])
    look_again(study)


def reopen_writing(study: Study) -> None:
    """After a manager has closed it, and then asked for more questions."""
    stage, last = study.stage_named(WRITE), study.rounds.order_by("number").last()
    if last and not last.is_open(stage):
        round = ballots.running_round(stage)
        for pk in Item.objects.filter(stage=stage, scene__written=None).values_list("pk", flat=True):
            if not (item := items.lock_item(pk)).votes.exists() and not items.has_live_slots(item):
                items.move(item, round)
                items.keep_live(item, 1)
                items.note_settled(item)


def look_up(scene: Scene) -> None:
    """What the source's map says of the original: people's labels where there are any, or the forests'."""
    source = scene.study.commission.source
    same = inputs.mapped(source).filter(key=scene.original, question=scene.instance.question)
    solves: dict[str, bool] = {}
    # It is tried again when the page is next loaded.
    with suppress(ServerError):
        for row in (each["rows"][0] for each in inputs.rows(source, same)):
            if row["probabilities"] and (forests := runs.forests_of(source)):
                solves = {name: chance >= 0.5 for name, chance in predicted(forests, row).items()}
        for said in Review.objects.filter(instance__in=same, vote__isnull=False).values_list(
            "vote__data", flat=True
        ):
            solves |= {name: word == "yes" for name, word in said.items()}
        for ballot in Ballot.objects.filter(instance__in=same, solvable__isnull=False):
            solves |= dict.fromkeys(ballot.shown if len(ballot.shown) == 1 else (), bool(ballot.solvable))
        easy_by = [name for name in settings_of(scene.study).modalities if solves.get(name)]
        Scene.objects.filter(pk=scene.pk, easy_by__isnull=True).update(easy_by=easy_by)
        scene.refresh_from_db(fields=["easy_by"])
