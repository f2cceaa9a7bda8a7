"""The study link, by which strangers become annotators."""

import re
import secrets
from typing import Any

from django.conf import settings
from django.db import transaction
from pydantic import Field

from stumper import InputError
from stumper._rules.identities import PROLIFIC_ID
from stumper._validation import Strict
from stumper_plugin.crowd import visits
from stumper_plugin.crowd.models import Consent, Visit
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import kind_of
from stumper_plugin.manager import invitations
from stumper_plugin.models import Annotator, Study, digest_of
from stumper_plugin.work import leases

ID = r"[A-Za-z0-9]{8,64}"
# Prolific's name for each, and Mechanical Turk's.
PARAMETERS = {
    "participant": ("PROLIFIC_PID", "workerId"),
    "study": ("STUDY_ID", "hitId"),
    "submission": ("SESSION_ID", "assignmentId"),
}
_RETURN = "Please return your submission."


class Arrival(Strict):
    participant: str = Field(max_length=200)
    study: str = Field(default="", pattern=f"^({ID})?$")
    submission: str = Field(default="", pattern=f"^({ID})?$")
    # The digest of the consent text that the page showed.
    consent: str = ""


@transaction.atomic
def set_open(study: Study, is_open: bool) -> None:
    study.lock()
    study.refresh_from_db(fields=["link_token"])
    study.link_token, study.recruiting = study.link_token or secrets.token_urlsafe(18), is_open
    study.save(update_fields=["link_token", "recruiting"])


def describe(study: Study) -> dict[str, Any]:
    taken = visits.places_taken(study)
    found = {
        "open": study.recruiting,
        "places": study.settings.recruit.places,
        "places_taken": taken.count(),
        "visits_completed": taken.filter(outcome=Visit.Outcome.COMPLETED).count(),
        "tasks_per_visit": study.settings.recruit.tasks_per_visit,
    }
    if not study.link_token:
        return found
    link, codes = f"{settings.STUMPER_PUBLIC_URL}/stumper/study/{study.link_token}", visits.codes(study)
    placeholders = "&".join(f"{name}={{{{%{name}%}}}}" for name, _ in PARAMETERS.values())
    return found | {
        "link": link,
        "prolific_link": f"{link}?{placeholders}",
        "completion_code": codes[Visit.Outcome.COMPLETED],
        "screened_out_code": codes[Visit.Outcome.SCREENED_OUT],
    }


def why_shut(study: Study) -> str:
    """Why no visit can begin, in words for the person."""
    if not study.recruiting or not study.rounds.exists() or kind_of(study.settings).is_over(study):
        return f"This study is not taking participants now. {_RETURN}"
    if visits.places_taken(study).count() >= study.settings.recruit.places:
        return f"All the places in this study are taken. {_RETURN}"
    return ""


def continues(annotator: Annotator, participant: str, submission: str) -> bool:
    """Whether this is a visit that they already have, finished or not."""
    return annotator.name.casefold() == participant.casefold() and (
        annotator.visits.filter(submission=submission).exists() if submission else not annotator.away
    )


@transaction.atomic
def arrive(study: Study, arrival: Arrival, known: Annotator | None) -> tuple[Annotator, str | None]:
    """`known` is whom this browser has proved to be. A newcomer comes with the token of their own link."""
    study.lock()
    platform, name = _identify(arrival.participant)
    if known and known.name.casefold() != name.casefold():
        raise Refused(409, "other_id", "This browser has already taken part in this study under another id.")
    if known is None and study.annotators.filter(name__iexact=name).exists():
        raise Refused(
            409,
            "taken",
            "This id has already joined the study. Open the link in the browser that you used then, "
            "or message the researcher, who can send you a new link.",
        )
    if known and continues(known, name, arrival.submission):
        return known, None
    if known:
        leases.lock_annotator(known)
        if known.state == "in_review":
            raise Refused(409, "in_review", f"Your first answers are still being reviewed. {_RETURN}")
        if known.state not in ("qualifying", "active"):
            raise Refused(409, "no_work", f"We have no further work for you in this study. {_RETURN}")
    if why := why_shut(study):
        raise Refused(409, "shut", why)
    if known:
        visits.end(known)
    annotator = known or invitations.new_annotator(study, name, study.settings.recruit.role, simulated=False)
    token = None if known else invitations.new_link(annotator)
    annotator.platform, annotator.away = platform, False
    annotator.save()
    consent(annotator, arrival.consent)
    Visit.objects.create(annotator=annotator, platform_study=arrival.study, submission=arrival.submission)
    return annotator, token


def consent(annotator: Annotator, digest: str) -> None:
    """The annotator is locked."""
    if annotator.owes_consent:
        text = annotator.study.settings.consent or ""
        if digest != digest_of(text):
            raise Refused(
                409, "consent", "The consent text has changed. Please reload this page and read it."
            )
        Consent.objects.create(annotator=annotator, text=text)
        annotator.consented = digest
        annotator.save(update_fields=["consented"])


def _identify(participant: str) -> tuple[str, str]:
    if re.fullmatch(PROLIFIC_ID, participant.lower()):
        return visits.PROLIFIC, participant.lower()
    if re.fullmatch(ID, participant) and participant[0] in "aA" and len(participant) < 22:
        return visits.MTURK, participant.upper()
    raise InputError(
        "That is not an id that we know the form of. A Prolific id has 24 letters and digits, "
        "and a Mechanical Turk worker id starts with A."
    )
