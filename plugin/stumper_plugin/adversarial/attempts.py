"""A writer's tries on one image, and their verdicts on the answers."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from stumper._kinds.adversarial.rules import panels
from stumper._kinds.adversarial.rules.confirm import distinct
from stumper._kinds.adversarial.rules.matching import answer_key
from stumper_plugin.adversarial import spending
from stumper_plugin.adversarial.models import Ask, Attempt, Call
from stumper_plugin.adversarial.study import WRITE, settings_of
from stumper_plugin.crowd.model_usage import STOPPED
from stumper_plugin.errors import Refused, not_a_writer
from stumper_plugin.kinds import Lease
from stumper_plugin.models import Annotator
from stumper_plugin.work import leases, trials


def holding(annotator: Annotator, task_id: int) -> AbstractContextManager[Lease]:
    trials.refuse_writing_on(annotator, task_id)
    return leases.holding(annotator, task_id)


def own_attempts(lease: Lease) -> list[Attempt]:
    if lease.item.stage.name != WRITE:
        raise not_a_writer()
    return list(lease.item.attempts.filter(annotator=lease.annotator).order_by("number"))


def open_ask(lease: Lease) -> Ask | None:
    return lease.item.asks.filter(annotator=lease.annotator, is_open=True).first()


def latest(ask: Ask, calls: Iterable[Call]) -> list[Call]:
    """The last call for each place in its panel. An earlier panel, of which none answered, may be larger."""
    by_place = {call.place: call for call in calls}
    return [by_place[place] for place in range(len(ask.panel))]


def asking(ask: Ask, calls: Iterable[Call]) -> dict[str, Any]:
    answered = [call for call in latest(ask, calls) if call.state == Call.State.ANSWERED]
    return {"question": ask.question, "answers": distinct([call.reply["answer"] for call in answered])}


def tries_left(lease: Lease, attempts: list[Attempt]) -> int:
    """When writing stops, someone who has begun ends their task, and is paid for it."""
    study = lease.annotator.study
    return 0 if attempts and spending.stops_writing(study) else settings_of(study).tries - len(attempts)


def progress(lease: Lease) -> dict[str, Any]:
    attempts, ask, settings = own_attempts(lease), open_ask(lease), settings_of(lease.annotator.study)
    left = tries_left(lease, attempts)
    return {
        "tries_left": left,
        "stopped": STOPPED if left < settings.tries - len(attempts) else "",
        "several_answers": settings.panel_size * settings.samples > 1,
        "attempts": [
            {
                "number": one.number,
                "question": one.question,
                "answers": one.model_answers,
                "verdict": one.verdict,
            }
            for one in attempts
        ],
        "asking": ask and asking(ask, ask.calls.order_by("pk")),
    }


def next_number(lease: Lease, digest: str) -> int | None:
    """Nothing for a double click: the question that already awaits its verdict."""
    attempts = own_attempts(lease)
    if attempts and not attempts[-1].verdict:
        if attempts[-1].question_digest == digest:
            return None
        raise Refused(409, "stale", "Judge the model's last answer first.")
    if len(attempts) >= settings_of(lease.annotator.study).tries:
        raise Refused(409, "stale", "You have no tries left on this image.")
    if earlier := lease.item.attempts.filter(question_digest=digest).first():
        who = "You have" if earlier.annotator_id == lease.annotator.pk else "Another writer has"
        raise Refused(422, "repeated", f"{who} already asked that about this image. Ask something new.")
    return len(attempts) + 1


def not_awaiting_verdict() -> Refused:
    return Refused(409, "stale", "That answer is not waiting for a verdict; you may have another tab open.")


def judge(annotator: Annotator, task_id: int, number: int, verdicts: Sequence[str]) -> dict[str, Any]:
    """Takes one for each distinct answer."""
    with holding(annotator, task_id) as lease:
        attempt = next((attempt for attempt in own_attempts(lease) if attempt.number == number), None)
        verdict = panels.overall(verdicts)
        if not attempt or attempt.verdict not in ("", verdict) or len(verdicts) != len(attempt.model_answers):
            raise not_awaiting_verdict()
        if not attempt.verdict:
            attempt.verdict = verdict
            _note_verdicts(attempt, dict(zip(map(answer_key, attempt.model_answers), verdicts, strict=True)))
            attempt.save()
        return progress(lease)


def _note_verdicts(attempt: Attempt, by_answer: dict[str, str]) -> None:
    """An accepted answer becomes the attempt's own, since it is the label that models are trained on."""
    for said in attempt.panel:
        said["verdict"] = by_answer[answer_key(said["answer"])]
    if accepted := next((said for said in attempt.panel if said["verdict"] == Attempt.Verdict.CORRECT), None):
        attempt.model, attempt.model_version = accepted["model"], accepted["version"]
        attempt.model_answer = accepted["answer"]
