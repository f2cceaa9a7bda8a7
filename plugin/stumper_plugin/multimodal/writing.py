"""The writing stage."""

from collections.abc import Sequence
from typing import Any

from stumper._api.typed import Form
from stumper._kinds.clips.rules.modalities import VERBS, Subset
from stumper_plugin import backend
from stumper_plugin.clips import meetings, showing
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import Lease, Sample, StageRules
from stumper_plugin.models import Annotator, Item, Stage, Study, Vote
from stumper_plugin.multimodal import auditions, drafts, originals, questions, scenes
from stumper_plugin.multimodal.models import Scene, Written
from stumper_plugin.multimodal.scorer import Scorer, stops_writing
from stumper_plugin.multimodal.study import WRITE, settings_of
from stumper_plugin.work import items


class ChosenDraft(Form):
    # The number of one of their drafts. Its text is the server's own copy.
    draft: int


class SceneWriting(StageRules):
    name = WRITE
    summary = "write questions about short videos"
    needs_role = True
    position = 0
    template = "multimodal/write"
    form = ChosenDraft
    qualifies_by_work = True
    is_verified_by_others = True

    def __init__(self, everything: Subset, options: int, tasks_to_qualify: int) -> None:
        self.needs_sound, self.tasks_to_qualify = "audio" in everything, tasks_to_qualify
        self.verbs = {modality: verb for modality, verb in VERBS.items() if modality in everything}
        self.distractors = range(1, options)
        # The page plays the sound with the picture.
        self.label_config = showing.config_for(everything - {"audio"}, "multimodal_write")

    def examples(self) -> Sequence[tuple[bool, str, str, str]]:
        return [
            (
                True,
                "What is she holding when she says goodbye?",
                "a key",
                "It takes both the words and the picture.",
            ),
            (False, "What colour is the door?", "red", "Looking alone solves it."),
        ]

    def sample(self, stage: Stage, number: int) -> Sample | None:
        panel = {"tries_left": settings_of(stage.study).tries, "drafts": [], "original": None}
        return (sample := super().sample(stage, number)) and Sample(sample.data, panel)

    def admits(self, annotator: Annotator) -> bool:
        return auditions.may_write(annotator) and not self.is_paused(annotator.study)

    def is_paused(self, study: Study) -> bool:
        return bool(stops_writing(study))

    def objection(self, annotator: Annotator) -> str:
        return meetings.objection(Scene)

    def on_serve(self, lease: Lease) -> None:
        meetings.record(lease.annotator, lease.item.scene.instance.clip_id, lease.item.stage)

    def on_show(self, lease: Lease) -> None:
        scene, study = lease.item.scene, lease.annotator.study
        if scene.easy_by is None:
            originals.look_up(scene)
        # The model then has the clip encoded before the first try. A served one would only cost more.
        if not drafts.own_drafts(lease) and not (scorer := Scorer.of(study.source_link.source)).is_served:
            span = Scene.objects.select_related("instance__clip").get(pk=scene.pk).instance
            backend.in_passing(lambda: scorer.score(span, "What is it?", ["this", "that"], seconds=20))

    def on_skip(self, lease: Lease) -> None:
        items.mark_due(lease.item)

    def for_panel(self, lease: Lease) -> dict[str, Any]:
        return {**drafts.progress(lease), "original": originals.offered(lease.item.scene)}

    def accept(self, lease: Lease, vote: Vote) -> dict[str, Any]:
        scene, tried = lease.item.scene, drafts.own_drafts(lease)
        if (draft := next((draft for draft in tried if draft.number == vote.data["draft"]), None)) is None:
            raise Refused(409, "stale", "Check your question with the model before you submit it.")
        if drafts.is_unchanged(scene, draft):
            raise Refused(
                422, "unchanged", "That is the original question. Change at least one wrong option."
            )
        Written.objects.create(
            scene=scene, draft=draft, vote=vote, qualifying=auditions.is_qualifying(lease.annotator)
        )
        lines = [
            f"{draft.number}. {draft.question} ({' / '.join([draft.right, *draft.distractors])})"
            for draft in tried
        ]
        return {
            "written": draft.question,
            "right": draft.right,
            "distractors": draft.distractors,
            "tries": lines,
        }

    def settle(self, item: Item) -> None:
        if written := Written.objects.filter(scene__item=item).first():
            questions.put_to_the_vote(written)
        elif scenes.is_given_up(item):
            items.close_slots(item.slots.all())
        scenes.look_again(item.stage.study)
