"""The verification stage."""

from dataclasses import asdict
from typing import Any

from stumper._rules.majority import agrees_with
from stumper._rules.outcome import decide
from stumper_plugin import direct
from stumper_plugin.adversarial import checks, verifiers
from stumper_plugin.adversarial.experiments import rewrites
from stumper_plugin.adversarial.forms import VerifierForm
from stumper_plugin.adversarial.models import Claim
from stumper_plugin.adversarial.study import VERIFY, WRITE, image_split, settings_of
from stumper_plugin.crowd import ledger
from stumper_plugin.crowd.ledger import Assessment
from stumper_plugin.kinds import Lease, StageRules, label_config
from stumper_plugin.models import Annotator, Item, Slot, Vote
from stumper_plugin.work import items

_REFUTED: dict[str, bool] = {Claim.Status.CONFIRMED: False, Claim.Status.REFUTED: True}


class Verifying(StageRules):
    name = VERIFY
    position = 1
    label_config = label_config("adversarial_verify")
    template = "adversarial/verify"
    form = VerifierForm
    has_checks = True

    def objection(self, annotator: Annotator) -> str | None:
        """Verifying ends a person's chance to write on the image, so it waits while they may be needed."""
        if not annotator.works_in(WRITE):
            return None
        # An image's items all have its number as their rank.
        return f"""
            SELECT 1 FROM stumper_slot writing
            WHERE stage_id = {annotator.study.stage_named(WRITE).pk:d} AND state IN ('open', 'leased')
            AND rank = slot.rank AND NOT last_call AND {items.none_in(items.SHUT.format(slot="writing"))}
        """

    def on_serve(self, lease: Lease) -> None:
        write = lease.annotator.study.stage_named(WRITE).pk
        # The sum keeps SQLite from the index of stages.
        [writing] = direct.select(
            Item, "WHERE medium_id = %s AND stage_id + 0 = %s", [lease.item.medium_id, write]
        )
        items.bar(lease.annotator.pk, writing.pk)

    def may_matter(self, lease: Lease, vote: Vote) -> bool:
        """Most answers only leave the item waiting for the rest."""
        last_calls = {
            slot.last_call for slot in direct.every(Slot, item_id=lease.item.pk) if slot.state in Slot.LIVE
        }
        return "answer" not in vote.data or lease.slot.last_call or last_calls != {False}

    def accept(self, lease: Lease, vote: Vote) -> dict[str, Any]:
        return dict(vote.data)

    def settle(self, item: Item) -> None:
        (self._decide if hasattr(item, "claim") else rewrites.settle)(item)

    def _decide(self, item: Item) -> None:
        study, attempt, claim = item.stage.study, item.claim.attempt, Claim.objects.filter(item=item)
        assert attempt.vote is not None
        if attempt.vote.excluded:
            items.close_slots(item.slots.all())
            claim.update(status=Claim.Status.EXCLUDED)
            return
        settings, everyone = settings_of(study), list(item.votes.order_by("pk"))
        given, flags = verifiers.answers_of(everyone, settings)
        if verifiers.ask_for_the_rest(item, given, flags):
            return
        answers = {attempt.vote: verifiers.answer_in(attempt.vote), **given}
        split = image_split(item.medium.file_name, settings)
        outcome = decide(attempt.model_answer, list(answers.values()), flags, split, settings)
        claim.update(**asdict(outcome))
        checks.follow(item.claim, outcome.label)
        assessments = {attempt.vote: Assessment(refuted=_REFUTED.get(outcome.status))}
        for vote in everyone:
            others = [answer for other, answer in answers.items() if other != vote]
            if vote.data:
                agrees = agrees_with(vote.data.get("answer"), others) if outcome.label else None
                assessments[vote] = Assessment(agrees)
        ledger.assess(study, assessments)
