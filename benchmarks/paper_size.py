"""Fills an adversarial study with generated rows, in the proportions of the paper's. Django must be set up.

The rows go straight into the plugin's tables. Label Studio gets no tasks, and the file store no images.
"""

import random
from datetime import date, timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from stumper_plugin.adversarial.models import Attempt, Claim, ImageCheck
from stumper_plugin.crowd import checks
from stumper_plugin.crowd.models import Standing, Tally, Trial
from stumper_plugin.manager import invitations
from stumper_plugin.models import Exposure, Item, Medium, Round, Slot, Vote

ROUNDS, DAYS, CHECKS = 3, 30, 100
# Of the last round's images.
UNFINISHED = 0.3
STATUSES = ["confirmed"] * 15 + ["refuted"] * 3 + ["dropped"] * 2


class Rows:
    """Inserts plain tuples, which takes a fraction of the time of model instances."""

    def __init__(self, model, *names):
        self.model, self.rows = model, []
        self.last = model.objects.aggregate(last=Max("pk", default=0))["last"]
        given = [model._meta.get_field(name) for name in ("id", *names)]
        rest = [field for field in model._meta.concrete_fields if field not in given]
        blank = model()
        self.defaults = tuple(each.get_db_prep_save(each.pre_save(blank, True), connection) for each in rest)
        columns = ", ".join(connection.ops.quote_name(each.column) for each in given + rest)
        self.sql = (
            f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(given + rest))})"
        )

    def add(self, *values):
        self.last += 1
        self.rows.append((self.last, *values, *self.defaults))
        if len(self.rows) == 20_000:
            self.flush()
        return self.last

    def flush(self):
        with connection.cursor() as cursor:
            cursor.executemany(self.sql, self.rows)
            self.rows = []
            for statement in connection.ops.sequence_reset_sql(no_style(), [self.model]):
                cursor.execute(statement)


@transaction.atomic
def fill(study, images, people):
    luck, (write, verify) = random.Random(0), study.stages.all()
    crowd = [_person(study, number) for number in range(people)]
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    media = Rows(Medium, "study", "round", "number", "file_name", "details")
    items = Rows(Item, "stage", "round", "medium", "task_id", "data", "rank", "settled")
    slots = Rows(Slot, "round", "item", "number", "stage", "rank", "state", "annotator")
    exposures = Rows(Exposure, "annotator", "item", "state")
    votes = Rows(Vote, "slot", "item", "annotator", "data", "started_at")
    attempts = Rows(
        Attempt, "round", "item", "annotator", "number", "question", "question_digest", "verdict", "vote"
    )
    claims = Rows(Claim, "round", "attempt", "item", "status", "label", "split")
    rounds = [
        Round.objects.create(
            study=study, number=number, finished_at=timezone.now() if number < ROUNDS else None
        )
        for number in range(1, ROUNDS + 1)
    ]

    def answered(stage, round, medium, rank, people, wanted):
        item = items.add(stage.pk, round.pk, medium, 10**9 + items.last, "{}", rank, len(people) == wanted)
        given = []
        for number in range(wanted):
            person = people[number] if number < len(people) else None
            slot = slots.add(round.pk, item, number, stage.pk, rank, "done" if person else "open", person)
            if person:
                exposures.add(person, item, "done")
                given.append(votes.add(slot, item, person, '{"answer": "2", "confidence": "yes"}', now))
        return item, given

    for number in range(1, images + 1):
        round = rounds[(number - 1) * ROUNDS // images]
        medium = media.add(study.pk, round.pk, number, f"{number:064x}.jpg", '{"width": 1, "height": 1}')
        running = number > images * (1 - UNFINISHED / ROUNDS)
        writers = luck.sample(crowd, 2 if running else 3)
        item, written = answered(write, round, medium, number, writers, 3)
        for writer, vote in zip(writers, written, strict=True):
            for failed in range(1, tries := luck.choice([1, 1, 2, 3, 4])):
                attempts.add(
                    round.pk, item, writer, failed, "What is it?", f"{writer}:{failed}", "correct", vote
                )
            claim = attempts.add(
                round.pk, item, writer, tries, "How many?", f"{writer}:{tries}", "wrong", vote
            )
            verifiers = [each for each in luck.sample(crowd, 10) if each != writer][: 4 if running else 9]
            question, _ = answered(verify, round, medium, number, verifiers, 9)
            exposures.add(writer, question, "barred")
            status = "pending" if running else luck.choice(STATUSES)
            claims.add(
                round.pk,
                claim,
                question,
                status,
                *(("2", "train") if status in ("confirmed", "refuted") else ("", "")),
            )
    for rows in (media, items, slots, exposures, votes, attempts, claims):
        rows.flush()
    _sums_and_checks(study, crowd, verify)
    return {"images": images, "people": people} | {
        "questions": Attempt.objects.filter(item__stage=write).count(),
        "answers": Vote.objects.filter(item__stage__study=study).count(),
    }


def _person(study, number):
    person = invitations.new_annotator(study, f"simulated-{number}", None, simulated=True)
    person.qualification = person.Qualification.PASSED
    invitations.new_link(person)
    person.save()
    return person.pk


def _sums_and_checks(study, crowd, verify):
    known = [checks.create(study, str(number), promoted=False) for number in range(CHECKS)]
    ImageCheck.objects.bulk_create(
        ImageCheck(known=each, question="How many?", accepted=["2"]) for each in known
    )
    trials = Rows(
        Trial, "annotator", "known", "stage", "purpose", "state", "data", "sent", "answer", "correct"
    )
    tallies = Rows(Tally, "annotator", "stage", "day", "tasks", "seconds", "earned")
    for person in crowd:
        for at, check in enumerate(known[:-1]):
            trials.add(
                person, check.pk, verify.pk, "batch" if at < 13 else "watch", "done", "{}", "{}", "2", True
            )
        for stage in study.stages.all():
            for day in range(DAYS):
                tallies.add(person, stage.pk, str(date(2026, 1, 1) + timedelta(day)), 20, 300, 12_000)
    trials.flush()
    tallies.flush()
    Standing.objects.bulk_create(Standing(annotator_id=each, compared=100, agreed=80) for each in crowd)
