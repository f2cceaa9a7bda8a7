"""A writer's question, from when it is sent until every model of its panel has answered."""

import hashlib
import random
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.utils import timezone

from stumper import ServerError
from stumper._api.calls import NewCall
from stumper._core.chat.replies import DECLINED, LASTING
from stumper._core.rules.repeats import question_key
from stumper._kinds.adversarial.rules import panels
from stumper._kinds.adversarial.settings import AdversarialSettings
from stumper_plugin import direct
from stumper_plugin.adversarial import attempts, calls, spending, tries, versions
from stumper_plugin.adversarial.models import Ask, Attempt, Call, PanelAnswer
from stumper_plugin.adversarial.study import settings_of
from stumper_plugin.crowd import model_usage
from stumper_plugin.errors import Refused, no_answer
from stumper_plugin.kinds import Lease
from stumper_plugin.models import Annotator
from stumper_plugin.work import leases

# So many of a web process's threads may wait for a reply. Other writers' pages come back for theirs.
_waiting_threads = threading.Semaphore(6)
_HOLD_SECONDS = 5


def ask(annotator: Annotator, task_id: int, question: str) -> dict[str, Any]:
    """Asking the same again is safe, and calls only the models that have failed."""
    digest = hashlib.sha256(question_key(question).encode()).hexdigest()
    with attempts.holding(annotator, task_id) as lease:
        if attempts.next_number(lease, digest) is None:
            return attempts.progress(lease)
        current = attempts.open_ask(lease)
        is_under_way = current is not None and not _failures(current)
        if current and is_under_way and current.question_digest != digest:
            raise Refused(409, "stale", "Your last question is still being answered.")
        stopped = not is_under_way and spending.stops_writing(annotator.study)
        if stopped and attempts.own_attempts(lease):
            return attempts.progress(lease) | {"asking": None}
        if stopped:
            leases.leave(lease)
        new = {} if stopped or is_under_way else _new_calls(lease, _reopened(lease, question, digest))
    if stopped:
        raise model_usage.task_given_back()
    return follow(annotator, task_id, new)


def follow(annotator: Annotator, task_id: int, new: Mapping[Call, NewCall] = {}) -> dict[str, Any]:
    """Until the last reply has come, it takes no lock, and gives only `asking`."""
    own = Call.objects.filter(ask__annotator=annotator, ask__item__task_id=task_id, ask__is_open=True)
    known = list(own.order_by("pk"))
    if waiting := [call for call in known if call.state == Call.State.WAITING]:
        has_news, since = False, time.monotonic()
        with _time_to_wait() as hold, suppress(ServerError):
            earlier = [call for call in waiting if call not in new]
            has_news = calls.exchange(annotator.study, earlier, new, hold)
        known = list(own.select_related("ask").order_by("pk"))
        if waiting := [call for call in known if call.state == Call.State.WAITING]:
            waited = (timezone.now() - waiting[0].started_at).total_seconds()
            pause = 0.05 if has_news or time.monotonic() > since + 1 else min(3, max(1, waited / 10))
            assert known[0].ask is not None
            return {"asking": attempts.asking(known[0].ask, known), "pause_seconds": pause}
    with attempts.holding(annotator, task_id) as lease:
        refusal = (current := attempts.open_ask(lease)) and _conclude(lease, current)
        progress = attempts.progress(lease)
    if refusal:
        raise refusal
    return progress


@contextmanager
def _time_to_wait() -> Iterator[float]:
    may_wait = _waiting_threads.acquire(blocking=False)
    try:
        yield _HOLD_SECONDS if may_wait else 0
    finally:
        if may_wait:
            _waiting_threads.release()


def _failures(ask: Ask) -> list[Call]:
    """None while any of its calls is under way."""
    latest = attempts.latest(ask, ask.calls.order_by("pk"))
    if any(call.state == Call.State.WAITING for call in latest):
        return []
    return [call for call in latest if call.state == Call.State.FAILED]


def _reopened(lease: Lease, question: str, digest: str) -> Ask:
    """Answers that it already has are kept, so that nobody can ask until a model gets it wrong."""
    own = lease.item.asks.filter(annotator=lease.annotator)
    own.filter(is_open=True).update(is_open=False)
    ask = own.filter(question_digest=digest).first()
    settings, earlier = settings_of(lease.annotator.study), list(ask.calls.all()) if ask else []
    ask = ask or Ask(item=lease.item, annotator=lease.annotator, question_digest=digest)
    if not any(call.state == Call.State.ANSWERED for call in earlier):
        failed = {call.model for call in earlier}
        drawn = panels.draw(settings.pool, settings.panel_size, random.Random(random.random()), failed)
        ask.question = question
        ask.panel = [model for model in drawn for _ in range(settings.calls_to(model))]
    else:
        ask.panel = _without_the_dead(settings, ask, earlier)
    ask.is_open = True
    ask.save()
    return ask


def _without_the_dead(settings: AdversarialSettings, ask: Ask, earlier: list[Call]) -> list[str]:
    """A model whose key or quota is gone gives its places to one that has not been asked yet."""
    answered = {call.model for call in earlier if call.state == Call.State.ANSWERED}
    dead = {call.model for call in earlier if call.reply.get("failure") in LASTING} - answered
    panel: list[str] = ask.panel
    for model in dead.intersection(panel):
        taken = {*panel, *(call.model for call in earlier)}
        fitting = [other for other in settings.pool if settings.calls_to(other) == settings.calls_to(model)]
        successor = random.choice([other for other in fitting if other not in taken] or [model])
        panel = [successor if member == model else member for member in panel]
    return panel


def _new_calls(lease: Lease, ask: Ask) -> dict[Call, NewCall]:
    study, image = lease.annotator.study, lease.item.medium.file_name
    settings, in_backend, new = settings_of(study), versions.in_backend_by_model(study), {}
    answered = set(ask.calls.filter(state=Call.State.ANSWERED).values_list("place", flat=True))
    for place, model in enumerate(ask.panel):
        if place not in answered:
            spec = NewCall(
                model=settings.served.get(model) or in_backend[model],
                image=image,
                question=ask.question,
                seconds=settings.model_timeout_seconds,
                sampled=settings.samples > 1,
            )
            call = calls.create(
                study, model, spec, image, ask=ask, place=place, round=lease.item.round.number
            )
            new[call] = spec
    # Their time on the task does not run out while they wait.
    longest_wait = timedelta(seconds=2 * settings.model_timeout_seconds)
    direct.change(lease.slot, expires_at=study.lease_end() + longest_wait)
    return new


def _conclude(lease: Lease, ask: Ask) -> Refused | None:
    """Returns its refusal, since raising that would undo what it has stored."""
    latest = attempts.latest(ask, ask.calls.order_by("pk"))
    if any(call.state == Call.State.WAITING for call in latest):
        return None
    failures = {call.reply["failure"] for call in latest if call.state == Call.State.FAILED}
    # It stays open if there are answers to show beside the failure.
    ask.is_open = bool(failures) and any(call.state == Call.State.ANSWERED for call in latest)
    try:
        if failures:
            return _no_answer(failures, len(set(ask.panel)) > 1)
        ask.attempt = _attempt(lease, ask, latest)
        return None
    except Refused as refusal:
        return refusal
    finally:
        ask.save(update_fields=["is_open", "attempt"])


def _attempt(lease: Lease, ask: Ask, answered: list[Call]) -> Attempt:
    """Another writer may have asked the same meanwhile, so the checks run again."""
    number = attempts.next_number(lease, ask.question_digest)
    assert number is not None
    panel = [
        PanelAnswer(
            model=call.model, version=call.reply.get("version", call.model), answer=call.reply["answer"]
        )
        for call in answered
    ]
    attempt = Attempt.objects.create(
        study=lease.annotator.study,
        instructions_version=lease.annotator.instructions_seen(lease.item.stage.name),
        item=lease.item,
        round=lease.item.round,
        annotator=lease.annotator,
        number=number,
        question=ask.question,
        question_digest=ask.question_digest,
        model=panel[0]["model"],
        model_version=panel[0]["version"],
        model_answer=panel[0]["answer"],
        panel=panel if panel[1:] else [],
    )
    tries.restate(attempt.study, Attempt.objects.filter(pk=attempt.pk))
    return attempt


def _no_answer(failures: set[str], of_several: bool) -> Refused:
    """It names neither the model nor the cause, which would tell of the study's set-up."""
    model = "One of the models" if of_several else "The model"
    if failures.intersection(DECLINED):
        sentence = (
            f"{model} gave no answer to that. It did not cost you a try. Ask again, or ask something else."
        )
        return Refused(503, "declined", sentence)
    return no_answer(model, too_slow="too_slow" in failures)
