"""A writer's tries: send a question with its options, and learn which modalities give it away."""

from typing import Any, Self

from pydantic import Field, model_validator

from stumper import InputError
from stumper._api.typed import Form, Option, Question
from stumper._core.rules.repeats import question_key
from stumper._core.rules.sampling import lot
from stumper._kinds.clips.instances import MAX_OPTIONS
from stumper._kinds.multimodal.api import Feedback
from stumper._kinds.multimodal.rules.keeping import gives_away, is_foreseen
from stumper_plugin import backend
from stumper_plugin.crowd import model_usage
from stumper_plugin.errors import Refused, not_a_writer
from stumper_plugin.kinds import Lease
from stumper_plugin.models import Annotator
from stumper_plugin.multimodal.models import Draft, Scene
from stumper_plugin.multimodal.scorer import Scorer, stops_writing
from stumper_plugin.multimodal.study import WRITE, settings_of
from stumper_plugin.work import trials
from stumper_plugin.work.leases import holding, leave


class DraftForm(Form):
    question: Question
    right: Option
    distractors: list[Option] = Field(max_length=MAX_OPTIONS)

    @model_validator(mode="after")
    def _all_differ(self) -> Self:
        seen: dict[str, str] = {}
        for option in (self.right, *self.distractors):
            if (key := question_key(option)) in seen:
                raise InputError(f'"{seen[key]}" and "{option}" are the same. Make each option different.')
            seen[key] = option
        return self


def own_drafts(lease: Lease) -> list[Draft]:
    return list(lease.item.scene.drafts.filter(annotator=lease.annotator).order_by("number"))


def progress(lease: Lease) -> dict[str, Any]:
    drafts, study = own_drafts(lease), lease.annotator.study
    return {
        # When writing stops, someone who has begun ends their task, and is paid for it.
        "tries_left": 0 if drafts and stops_writing(study) else settings_of(study).tries - len(drafts),
        "drafts": [
            describe(draft) | {"is_unchanged": is_unchanged(lease.item.scene, draft)} for draft in drafts
        ],
    }


def describe(draft: Draft) -> Feedback:
    shown = sorted(draft.probabilities, key=len)
    chances = {name: draft.probabilities[name][draft.answer] for name in shown}
    by_model = [
        name for name in shown if "+" not in name and gives_away(draft.probabilities[name], draft.answer)
    ]
    by_forests = [name for name, chance in draft.predicted.items() if is_foreseen(chance)]
    return {
        "number": draft.number,
        "question": draft.question,
        "right": draft.right,
        "distractors": draft.distractors,
        "is_edit": draft.is_edit,
        "model": chances,
        "forests": draft.predicted,
        "model_calls_out": by_model,
        "forests_call_out": by_forests,
        "called_out": sorted({*by_model, *by_forests}),
    }


def is_edit(scene: Scene, sent: DraftForm) -> bool:
    instance = scene.instance
    theirs = instance.question, instance.options[instance.gold]
    return list(map(question_key, (sent.question, sent.right))) == list(map(question_key, theirs))


def is_unchanged(scene: Scene, draft: Draft) -> bool:
    return draft.is_edit and {*map(question_key, draft.options)} <= {
        *map(question_key, scene.instance.options)
    }


def check(annotator: Annotator, task_id: int, sent: DraftForm) -> dict[str, Any]:
    """Feedback reaches the writer only once it is logged, and only logged feedback costs a try."""
    settings = settings_of(annotator.study)
    trials.refuse_writing_on(annotator, task_id)
    with holding(annotator, task_id) as lease:
        if _next_number(lease, sent) is None:
            return progress(lease)
        if stopped := stops_writing(annotator.study):
            if own_drafts(lease):
                return progress(lease)
            leave(lease)
    if stopped:
        raise model_usage.task_given_back()
    # No lock is held while the model works, so the checks run again afterwards.
    scene, scorer = lease.item.scene, Scorer.of(annotator.study.source_link.source)
    draft = Draft(
        scene=scene,
        annotator=annotator,
        lot=lot(annotator.study.uid, "options", scene.pk),
        is_edit=is_edit(scene, sent),
        scorer=scorer.key,
        **sent.model_dump(),
    )
    with backend.for_a_try("the masked model"):
        scored = scorer.score(scene.instance, draft.question, draft.options, settings.model_timeout_seconds)
        draft.forests, draft.predicted = scorer.predict(scored, draft.answer)
    draft.model_version, draft.probabilities = scored["model_version"], scored["probabilities"]
    with holding(annotator, task_id) as lease:
        if number := _next_number(lease, sent):
            draft.number = number
            draft.save()
        return progress(lease)


def _next_number(lease: Lease, sent: DraftForm) -> int | None:
    """Nothing for a draft that has been checked already."""
    if lease.item.stage.name != WRITE:
        raise not_a_writer()
    settings, drafts = settings_of(lease.annotator.study), own_drafts(lease)
    if len(sent.distractors) != settings.options - 1:
        raise InputError(f"Give {settings.options - 1} wrong options.")
    if any(sent.model_dump().items() <= vars(draft).items() for draft in drafts):
        return None
    if len(drafts) >= settings.tries:
        raise Refused(
            422, "no_tries", "You have no tries left. Go back to an earlier try and submit it, or skip."
        )
    return len(drafts) + 1
