"""What follows when votes are excluded or come back. The caller has locked the study."""

from django.db.models import QuerySet

from stumper_plugin.modality import ballots
from stumper_plugin.modality.extend import reviews
from stumper_plugin.modality.models import Ballot, Instance, Pick
from stumper_plugin.models import Annotator, Item, Study, Vote
from stumper_plugin.work import items


def recount(study: Study, votes: QuerySet[Vote]) -> None:
    own = Ballot.objects.filter(item__in=votes.values("item"))
    # A vote that a manager closed before it was decided gets no more answers.
    decided = set(own.filter(solvable__isnull=False).values_list("instance", flat=True))
    for instance in Instance.objects.filter(pk__in=own.values("instance")).order_by("pk"):
        ballots.review(instance, reopen=instance.pk in decided)
    for item in Item.objects.filter(pk__in=votes.values("item"), review__isnull=False).order_by("pk"):
        reviews.settle(item := items.lock_item(item.pk))
        items.note_settled(item)


def forget(annotator: Annotator) -> None:
    Pick.objects.filter(vote__annotator=annotator).delete()
