"""What a manager decides about one person. Each is safe to repeat."""

import shutil
from collections.abc import Callable

from django.db import transaction
from django.db.models import Sum

from stumper import InputError
from stumper._api.people import Decided, Decision, DecisionOptions, Recount
from stumper._core.home import Home
from stumper._core.rules import money
from stumper_plugin.crowd import visits
from stumper_plugin.crowd.models import Payment, Trial, Visit
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Annotator, Report, Study
from stumper_plugin.people import earnings, exclusion, roster
from stumper_plugin.people.leaving import take_task_away
from stumper_plugin.studio import projects
from stumper_plugin.work import items, leases

_BY_HAND = "a manager's decision"


def approve(annotator: Annotator, options: DecisionOptions) -> None:
    annotator.qualification, annotator.rejection = Annotator.Qualification.PASSED, ""
    exclusion.approve_provisional(annotator)


def reject(annotator: Annotator, options: DecisionOptions) -> Recount:
    """What they have earned stays theirs."""
    if annotator.votes.filter(provisional=False).exists():
        raise InputError(f"{annotator.name} has already worked; pause or exclude them")
    take_task_away(annotator)
    if annotator.qualification == Annotator.Qualification.IN_REVIEW:
        # They have done all that was asked, and are not screened out.
        visits.end(annotator)
    annotator.qualification = Annotator.Qualification.FAILED
    visits.end(annotator)
    annotator.rejection = annotator.rejection or _BY_HAND
    return exclusion.reject_provisional(annotator)


def pause(annotator: Annotator, options: DecisionOptions) -> None:
    """They may finish the task that they hold."""
    annotator.paused = annotator.paused or _BY_HAND


def resume(annotator: Annotator, options: DecisionOptions) -> Recount:
    if annotator.excluded:
        raise InputError(f"{annotator.name} is excluded; include them first")
    if annotator.state in ("rejected", "in_review"):
        raise InputError(f"{annotator.name} is not paused; `approve` lets them work")
    if annotator.paused:
        annotator.trials.filter(state__in=Trial.ENDED).update(forgiven=True)
        # The extra checks of a beginner come again.
        annotator.paused, annotator.position = "", 0
    return exclusion.bring_back(annotator)


def exclude(annotator: Annotator, options: DecisionOptions) -> Recount:
    take_task_away(annotator)
    return exclusion.set_excluded(annotator, True, options.get("trained_rounds") is not False)


def include(annotator: Annotator, options: DecisionOptions) -> Recount:
    return exclusion.set_excluded(annotator, False, bool(options.get("trained_rounds")))


def erase(annotator: Annotator, options: DecisionOptions) -> Recount:
    """The row stays, under its pseudonym, since slots and payouts refer to it."""
    listed = annotator.payments.exclude(state__in=Payment.VOID).aggregate(total=Sum("amount", default=0))
    if annotator.payments.filter(state__in=Payment.UNSETTLED).exists() and not options.get("unpaid"):
        raise InputError(
            f"a bonus for {annotator.name} does not show on Prolific yet; wait, or pass --unpaid"
        )
    owed = money.payable(earnings.of(annotator).earned, int(listed["total"]))
    if owed and not options.get("unpaid"):
        amount = money.shown(owed / money.UNITS, annotator.study.settings.pay.currency)
        raise InputError(
            f"{annotator.name} is owed {amount}, and could not be paid afterwards; "
            "make a payout and pay it first, or pass --unpaid"
        )
    if options.get("keep_answers") and items.awaiting_review(annotator.votes.all()).exists():
        raise InputError(f"{annotator.name} has provisional answers; approve or reject them first")
    take_task_away(annotator)
    result, study = Recount(), annotator.study
    if not options.get("keep_answers"):
        result = exclusion.set_excluded(annotator, True, trained_rounds=True)
        kind_of(study.settings).forget(annotator)
        annotator.votes.update(data={}, judgments=None, annotation_id=None)
        projects.erase_annotations(annotator.user_id, [stage.project_id for stage in study.all_stages])
        # The dashboard's report quotes questions.
        Report.objects.filter(study=study).delete()
        folder = Home.from_environment().report(str(study.uid))
        transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))
    annotator.trials.update(sent=None, answer="", panel={}, judgments=None)
    annotator.consents.all().delete()
    annotator.media_failures.all().delete()
    visits.end(annotator, Visit.Outcome.RETURNED)
    for listing in annotator.study.on_prolific.all():
        # Otherwise a restored home would take these for visits that it has lost.
        own = annotator.visits.filter(platform_study=listing.prolific_id)
        listing.without_visit += [[visit.submission, "", ""] for visit in own]
        listing.save(update_fields=["without_visit"])
    annotator.visits.update(
        platform_study="",
        submission="",
        code="",
        entered_code="",
        problem="",
        check_due=False,
        approval_due=False,
    )
    annotator.payments.filter(state=Payment.State.PLANNED).update(state=Payment.State.NOT_PAID)
    annotator.payments.update(problem="")
    annotator.news = ""
    annotator.name, annotator.platform, annotator.link_digest = annotator.pseudonym, "", ""
    annotator.erased = True
    return result


_ALL: tuple[Callable[[Annotator, DecisionOptions], Recount | None], ...] = (
    approve,
    reject,
    pause,
    resume,
    exclude,
    include,
    erase,
)
ACTIONS = {action.__name__: action for action in _ALL}


def decide(study: Study, wanted: Decision) -> Decided:
    action = wanted["action"]
    with transaction.atomic():
        study.lock()
        annotator = roster.named(study, wanted["name"])
        leases.lock_annotator(annotator)
        if annotator.erased and action not in ("exclude", "erase"):
            raise InputError(f"{annotator.name} has been erased")
        result = ACTIONS[action](annotator, wanted["options"])
        annotator.save()
        study.downloads.all().delete()
    return {**roster.identity(annotator), "state": annotator.state, **(result or Recount())}
