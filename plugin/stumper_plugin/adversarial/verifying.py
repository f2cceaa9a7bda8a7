"""The verification stage."""

from dataclasses import asdict
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from stumper._rules.answers import Answer
from stumper._rules.outcome import decide
from stumper_plugin.adversarial.forms import VerifierForm
from stumper_plugin.adversarial.models import Claim
from stumper_plugin.adversarial.study import VERIFY, WRITE, image_split, settings_of
from stumper_plugin.kinds import Lease, StageRules, label_config
from stumper_plugin.models import Annotator, Item, Slot, Vote
from stumper_plugin.work import items


class Verifying(StageRules):
    name = VERIFY
    position = 1
    label_config = label_config("adversarial_verify")
    template = "adversarial/verify"
    form = VerifierForm

    def narrow(self, slots: QuerySet[Slot], annotator: Annotator) -> QuerySet[Slot]:
        """Verifying ends a person's chance to write on the image, so it waits while they may be needed."""
        if not annotator.works_in(WRITE):
            return slots
        may_be_needed = Item.objects.filter(
            Exists(Slot.objects.filter(item=OuterRef("pk"), state__in=Slot.LIVE, last_call=False)),
            ~Exists(items.shut_out(annotator).filter(item=OuterRef("pk"))),
            medium__items=OuterRef("item"),
            stage__name=WRITE,
        )
        return slots.filter(~Exists(may_be_needed))

    def on_serve(self, lease: Lease) -> None:
        items.bar(lease.annotator.pk, lease.item.medium.items.get(stage__name=WRITE))

    def accept(self, lease: Lease, vote: Vote) -> dict[str, Any]:
        return dict(vote.data)

    def settle(self, item: Item) -> None:
        """Replaces each flag with a slot, until there are too many. Then takes the crowd's decision."""
        settings, attempt = settings_of(item.stage.study), item.claim.attempt
        assert attempt.vote is not None
        votes = [attempt.vote.data, *item.votes.values_list("data", flat=True)]
        answers = [Answer(vote["answer"], vote["confidence"]) for vote in votes if "answer" in vote]
        flags = len(votes) - len(answers)
        if flags >= settings.invalid_flags:
            items.close_slots(item.slots.all())
        elif item.round.is_open(item.stage):
            items.top_up(item, settings.verifiers + flags)
        if not items.has_live_slots(item):
            outcome = decide(
                attempt.model_answer, answers, flags, image_split(item.medium.file_name, settings), settings
            )
            Claim.objects.filter(item=item).update(**asdict(outcome))
