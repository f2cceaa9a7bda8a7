import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stumper._api.people import CHECKS, PROMOTE, RETIRE, ListedCheck, Promoted
from stumper._api.remote import RemoteStudy
from stumper._api.results import ChecksAdded
from stumper._core.errors import InputError
from stumper._kinds.clips.formats.gold import Notation
from stumper._kinds.contract import CheckFile, ClientKind


class Checks:
    """A study's tasks with known answers. Get it from `Study.checks`."""

    def __init__(self, study: RemoteStudy, kind: ClientKind[Any]) -> None:
        self._study, self._kind = study, kind

    def add(
        self,
        file: str | os.PathLike[str],
        *folders: str | os.PathLike[str],
        answers: Notation | None = None,
        columns: Mapping[str, str] | None = None,
        media: str | Sequence[str] | None = None,
    ) -> ChecksAdded:
        """Reads a table of checks, whose images or clips are in `folders` or else beside it. Safe to repeat.

        `answers`, `columns` and `media` are for questions on clips, as in `Study.add`.
        From then on, newcomers have to qualify and everyone gets checks among their tasks.
        """
        roots = [Path(folder) for folder in folders] or [Path(file).parent]
        return self._kind.add_checks(self._study, CheckFile(Path(file), roots, answers, columns, media))

    def list(self) -> list[ListedCheck]:
        """Each with how many answers were scored on it, and how many of those were right."""
        return [*self._study.pages(CHECKS)]

    def promote(self, count: int = 20) -> Promoted:
        """Makes up to that many checks of items on which the crowd was unanimous. They stay in the data."""
        return PROMOTE.call(self._study, {"count": count})

    def retire(self, id: int) -> ListedCheck:
        """Stops serving a check, and stops counting the answers that it has had."""
        if not 0 < id < 10**9:
            raise InputError(f"there is no check {id}")
        return RETIRE.call(self._study, {"id": id})
