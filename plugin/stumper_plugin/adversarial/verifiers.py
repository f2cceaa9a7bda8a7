"""Which of the verifiers' votes on a question count, and how many more it needs."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, TypeVar

from stumper._rules.answers import Answer
from stumper._settings import AdversarialSettings
from stumper_plugin.adversarial.study import settings_of
from stumper_plugin.models import Item, Vote
from stumper_plugin.work import items

_Vote = TypeVar("_Vote")


def counted(
    votes: Iterable[_Vote], settings: AdversarialSettings, data_of: Callable[[_Vote], dict[str, Any]]
) -> Iterator[_Vote]:
    """Up to the last answer that is needed. There are more only once an exclusion has been undone."""
    wanted = settings.verifiers
    for vote in votes:
        if wanted:
            wanted -= "answer" in data_of(vote)
            yield vote


def answer_in(vote: Vote) -> Answer:
    return Answer(vote.data["answer"], vote.data["confidence"])


def answers_of(votes: Iterable[Vote], settings: AdversarialSettings) -> tuple[dict[Vote, Answer], int]:
    """The answers, and the number of flags. It takes the votes in the order that they came."""
    valid = list(counted((each for each in votes if not each.excluded), settings, attrgetter("data")))
    answers = {vote: answer_in(vote) for vote in valid if "answer" in vote.data}
    return answers, len(valid) - len(answers)


def ask_for_the_rest(item: Item, answers: dict[Vote, Answer], flags: int) -> bool:
    """Replaces flags, until there are too many, and excluded votes. Returns whether more may come."""
    settings = settings_of(item.stage.study)
    if flags >= settings.invalid_flags or not (wanted := settings.verifiers - len(answers)):
        items.close_slots(item.slots.all())
    elif item.round.is_open(item.stage) or item.reopened:
        items.keep_live(item, wanted)
    return len(answers) < settings.verifiers and items.has_live_slots(item)
