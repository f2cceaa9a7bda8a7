"""What the kinds whose groups vote on clips do alike."""

from collections import defaultdict

from django.db.models import QuerySet

from stumper_plugin.modality import exclusion, groups
from stumper_plugin.modality.checks import ClipChecker
from stumper_plugin.modality.contract import ClipKind
from stumper_plugin.models import Annotator, Round, Study, Vote


class Grouped(ClipKind):
    checker = ClipChecker()

    def place(self, annotator: Annotator) -> None:
        groups.place(annotator)

    def groups(self, study: Study) -> dict[int, list[str]]:
        found = defaultdict(list)
        for name, people in groups.members(study).items():
            for person in people:
                found[person].append(name)
        return found

    def recount(self, study: Study, votes: QuerySet[Vote]) -> None:
        exclusion.recount(study, votes)

    def after_recount(self, annotator: Annotator, rounds: QuerySet[Round]) -> None:
        self.on_revision(annotator.study)

    def forget(self, annotator: Annotator) -> None:
        exclusion.forget(annotator)
