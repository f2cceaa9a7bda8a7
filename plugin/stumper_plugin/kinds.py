"""What a kind of study supplies. Each kind is a Django app with a `kind` module that defines `KIND`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.resources import files
from typing import Any

from django.db.models import QuerySet
from pydantic import BaseModel

from stumper._plans import Plan, Result
from stumper._settings import StudySettings
from stumper_plugin.models import Annotator, Exposure, Item, Job, Medium, Round, Slot, Stage, Study, Vote


@dataclass(frozen=True)
class Lease:
    """A slot in the hands of an annotator."""

    annotator: Annotator
    item: Item
    slot: Slot
    exposure: Exposure


class StageRules(ABC):
    kind: str
    name: str
    # What a submission may hold, by the names of the label config's controls.
    form: type[BaseModel]

    @property
    def label_config(self) -> str:
        return (files("stumper_label_configs") / f"{self.kind}_{self.name}.xml").read_text(encoding="utf-8")

    def narrow(self, slots: QuerySet[Slot], annotator: Annotator) -> QuerySet[Slot]:
        """Leaves out the open slots that this person should not get yet."""
        return slots

    def on_serve(self, lease: Lease) -> None:
        """Runs in the transaction that hands out a slot."""
        return

    def on_show(self, lease: Lease) -> None:
        """Runs outside any transaction, each time that a page loads the task."""
        return

    def progress(self, lease: Lease) -> dict[str, Any]:
        """What the page needs to carry on after a reload."""
        return {}

    @abstractmethod
    def accept(self, lease: Lease, vote: Vote) -> dict[str, Any]:
        """Checks a vote, and returns the values of its Label Studio annotation by control."""

    @abstractmethod
    def settle(self, item: Item) -> None:
        """Does what follows from an item's votes so far. Changes nothing when run again."""

    @abstractmethod
    def least_people(self, study: Study, people: QuerySet[Annotator]) -> int:
        """How many people the stage needs, given those who may work in it."""


class Kind(ABC):
    stages: Sequence[StageRules]

    @abstractmethod
    def models_of(self, settings: StudySettings) -> list[str]:
        """The models that must load before the study is created."""

    @abstractmethod
    def on_create(self, study: Study, loaded: dict[str, str]) -> None:
        """`loaded` holds the version of each of those models."""

    @abstractmethod
    def served_models(self, study: Study) -> list[str]:
        """What the ML backend must have ready now, by the names that it takes."""

    @abstractmethod
    def overview(self, study: Study) -> dict[str, Any]:
        """What `status` says beside the rounds."""

    @abstractmethod
    def on_round_end(self, round: Round) -> None:
        """Runs once, in the transaction that ends the round."""

    @abstractmethod
    def train(self, study: Study) -> Job:
        """Queues the training that a manager asks for."""

    @abstractmethod
    def plan(self, job: Job) -> Plan:
        """What a job is to do, with all the data that it needs."""

    @abstractmethod
    def about_to_serve(self, job: Job, plan: Plan, number: int, result: Result) -> str | None:
        """The model that the backend must load before this task's result is recorded."""

    @abstractmethod
    def record(self, job: Job, plan: Plan, results: list[Result]) -> list[dict[str, Any]]:
        """Stores a job's results, and says what came of them: each has an `outcome` and a `detail`."""

    @abstractmethod
    def open_medium(self, medium: Medium, round: Round) -> None:
        """Creates the first items for a medium that joins a round."""

    @abstractmethod
    def counts(self, round: Round) -> dict[str, int]:
        """A round's results so far, for `status`."""

    @abstractmethod
    def records(self, study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
        """A page of the study's data in order of `id`, or only what belongs to one task."""


def kind_of(settings: StudySettings) -> Kind:
    kind: Kind = import_module(f"stumper_plugin.{settings.kind}.kind").KIND
    return kind


def rules_of(stage: Stage) -> StageRules:
    return next(rules for rules in kind_of(stage.study.settings).stages if rules.name == stage.name)
