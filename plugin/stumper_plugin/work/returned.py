"""Checks that a person gave back because they did not load, and when each is served again."""

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from stumper._core.home import Home
from stumper_plugin import direct
from stumper_plugin.crowd.models import Trial
from stumper_plugin.models import Annotator, Stage

# With no limit, someone could give back every qualifying task that they find hard.
_MOST_PUT_ASIDE = 3


def of(annotator: Annotator, stage: Stage) -> list[Trial]:
    return [trial for trial, _ in _in_turn(annotator, stage)]


def _in_turn(annotator: Annotator, stage: Stage) -> list[tuple[Trial, bool]]:
    """Each with whether its time has come. Nobody can answer one whose file is lost, until that is back."""
    if not annotator.has_given_back:
        return []
    failures = annotator.media_failures.filter(task_id=OuterRef("known__task_id"), avoid_until__isnull=False)
    until = Subquery(failures.order_by("-avoid_until").values("avoid_until")[:1])
    given_back = annotator.trials.filter(state=Trial.State.RETURNED, stage=stage, known__retired=False)
    trials = given_back.annotate(until=until).order_by("until")
    return [(trial, trial.until <= timezone.now()) for trial in trials if not _has_lost_a_file(trial)]


def _has_lost_a_file(trial: Trial) -> bool:
    names = [trial.data[part].rpartition("/")[2] for part in trial.data.keys() & {"image", "audio"}]
    return not all(Home.from_environment().medium(name).exists() for name in names)


def too_many(annotator: Annotator, stage: Stage) -> bool:
    return len(of(annotator, stage)) > _MOST_PUT_ASIDE


def serve_first(annotator: Annotator, stage: Stage, purpose: str) -> Trial | None:
    return next((_reopen(trial, purpose) for trial in of(annotator, stage)), None)


def serve_due(annotator: Annotator, stage: Stage) -> Trial | None:
    """It comes back when an item would, so that the two cannot be told apart."""
    due = (trial for trial, is_due in _in_turn(annotator, stage) if is_due)
    return next((_reopen(trial, Trial.Purpose.WATCH) for trial in due), None)


def _reopen(trial: Trial, purpose: str) -> Trial:
    direct.change(trial, state=Trial.State.OPEN, purpose=purpose)
    return trial
