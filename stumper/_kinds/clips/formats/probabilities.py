"""A model's probabilities under every mask, for each question. See docs/reference/inputs.md."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem
from stumper._core.formats.tables import json_rows, text_of
from stumper._core.validation import validate
from stumper._kinds.clips.rules.masks import Flags, Floats, Integers, Mask, mask_named, masks_of, name_of
from stumper._kinds.clips.rules.modalities import VERBS

MOST_MODALITIES = 6
# Ten options that are rounded to two places can be off by this much.
_ROUNDING = 0.051
_DETAILS = ("question", "options", "start", "end", "omitted")
_Phrase = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class Row(BaseModel):
    id: Any
    answer: int = Field(ge=0)
    # Null for a question that no model has scored. It then names its `modalities`.
    probabilities: dict[str, list[Annotated[float, Field(ge=0, le=1.001)]]] | None
    modalities: list[str] = []
    model: Any = None
    clip: Any = None
    in_population: bool | None = True
    # By modality, the options that models chose which were trained on it alone.
    votes: dict[str, list[int]] = {}
    # By modality, or for the "question", what the model did not get.
    omitted: dict[_Phrase, _Phrase] = {}
    # For a question of the random sample: the ballots that have no label, and the modalities that had none.
    undecided: list[str] | None = None
    absent: list[str] | None = None
    question: Any = None
    options: list[Any] | None = None
    start: Any = None
    end: Any = None

    def table(self) -> tuple[Mask, Floats | None]:
        """Its modalities, and its probabilities in the order of their masks."""
        if self.probabilities is None:
            return mask_named("+".join(self.modalities)) - {""}, None
        modalities, keys = _order(tuple(self.probabilities))
        lists = [self.probabilities[key] for key in keys]
        for key, probabilities in zip(keys, lists, strict=True):
            if len(probabilities) != len(lists[0]):
                raise InputError(
                    f"{key!r} has {len(probabilities)} probabilities, and {keys[0]!r} {len(lists[0])}"
                )
            if abs(sum(probabilities) - 1) > _ROUNDING:
                raise InputError(
                    f"the probabilities under {key!r} add up to {sum(probabilities):.3g}, and not to 1"
                )
        if self.answer >= len(lists[0]):
            raise InputError(f"its answer is {self.answer}, but its {len(lists[0])} options count from 0")
        return modalities, np.array(lists, np.float32)


@lru_cache(256)
def _order(keys: tuple[str, ...]) -> tuple[Mask, list[str]]:
    by_mask = {mask_named(key) - {""}: key for key in keys}
    modalities = frozenset().union(*by_mask)
    if len(by_mask) < len(keys):
        raise InputError(f"two of the keys {', '.join(keys)} name the same modalities")
    if len(modalities) > MOST_MODALITIES:
        raise InputError(
            f"its keys name more than {MOST_MODALITIES} modalities; join the names in a key with +"
        )
    if missing := [name_of(mask) for mask in masks_of(modalities) if mask not in by_mask]:
        raise InputError(f"it has no probabilities for {', '.join(missing)}; every subset needs them")
    return modalities, [by_mask[mask] for mask in masks_of(modalities)]


class MappedQuestion(NamedTuple):
    id: str
    clip: str
    gold: int
    modalities: Mask
    in_population: bool
    votes: dict[str, list[int]]
    details: dict[str, Any]
    undecided: tuple[Mask, ...]
    absent: tuple[Mask, ...]


@dataclass
class Outputs:
    """A question has a row for each model that scored it. Its first is its own, and labels it."""

    modalities: list[str]
    # In order of id, so that nothing depends on the order of a file.
    questions: list[MappedQuestion]
    # Rows by masks by options. Showing a modality that a question lacks changes nothing.
    table: Floats
    question_of: Integers
    model_of: Integers
    models: list[str]
    # By question. It is -1 for one that no model has scored.
    own: Integers

    @cached_property
    def gold(self) -> Integers:
        return np.array([question.gold for question in self.questions], int)

    @cached_property
    def places(self) -> dict[str, int]:
        return {question.id: place for place, question in enumerate(self.questions)}

    @cached_property
    def scored(self) -> Flags:
        return self.own >= 0

    @cached_property
    def has(self) -> dict[str, Flags]:
        return {
            name: np.array([name in question.modalities for question in self.questions], bool)
            for name in self.modalities
        }

    def is_misnamed(self, shown: Mask) -> bool:
        """A study's crowd may have had a modality that its model had not."""
        return not shown <= {*self.modalities, *VERBS}

    def of(self, chosen: Flags) -> tuple[Floats, Integers]:
        """These scored questions' own probabilities, and their gold answers."""
        return self.table[self.own[chosen]], self.gold[chosen]


class Collector:
    def __init__(self) -> None:
        self._questions: dict[str, MappedQuestion] = {}
        self._rows: dict[tuple[str, str], tuple[Mask, Floats]] = {}

    def add(self, value: object) -> Row:
        row = validate(Row, value)
        if not (id := text_of(row.id)):
            raise InputError("its id is empty")
        (modalities, table), model = row.table(), text_of(row.model)
        if (id, model) in self._rows or (table is None and id in self._questions):
            raise InputError(f"its id, {id}, is also that of an earlier row")
        details = {name: stated for name in _DETAILS if (stated := getattr(row, name)) is not None}
        votes = {name_of(mask_named(name)): votes for name, votes in row.votes.items()}
        clip, counts = text_of(row.clip) or id, row.in_population is not False
        undecided, absent = (tuple(map(mask_named, names or ())) for names in (row.undecided, row.absent))
        question = MappedQuestion(id, clip, row.answer, modalities, counts, votes, details, undecided, absent)
        if self._questions.setdefault(id, question).gold != row.answer:
            raise InputError(f"an earlier row gives {id} another answer")
        if table is not None:
            self._rows[id, model] = modalities, table
        return row

    def outputs(self, also: Collection[str] = ()) -> Outputs:
        questions = [self._questions[id] for id in sorted(self._questions)]
        named = {question.modalities for question in questions} | {own for own, _ in self._rows.values()}
        if len(modalities := sorted(set(also).union(*named))) > MOST_MODALITIES:
            raise InputError(f"the rows name more than {MOST_MODALITIES} modalities: {', '.join(modalities)}")
        spread = {own: [masks_of(own).index(mask & own) for mask in masks_of(modalities)] for own in named}
        places = {question.id: place for place, question in enumerate(questions)}
        keys = sorted(self._rows, key=lambda key: key[0])
        options = max((table.shape[1] for _, table in self._rows.values()), default=1)
        table = np.zeros((len(keys), 2 ** len(modalities), options), np.float32)
        for place, key in enumerate(keys):
            own, given = self._rows[key]
            table[place, :, : given.shape[1]] = given[spread[own]]
        question_of = np.array([places[id] for id, _ in keys], int)
        models, model_of = np.unique([model for _, model in keys], return_inverse=True)
        first = np.full(len(questions), -1)
        scored, rows = np.unique(question_of, return_index=True)
        first[scored] = rows
        return Outputs(modalities, questions, table, question_of, model_of, models.tolist(), first)


def collect(rows: Iterable[object], also: Collection[str] = ()) -> Outputs:
    collector = Collector()
    for row in rows:
        collector.add(row)
    return collector.outputs(also)


def read_probabilities(path: Path) -> Outputs:
    """A bad row stops it, since leaving one out would change the population."""
    collector, problems = Collector(), list[Problem]()
    for number, value in json_rows(path, problems):
        try:
            collector.add(value)
        except InputError as error:
            problems.append(Problem(number, str(error)))
    if problems:
        more = f" ({len(problems)} rows are bad in all)" if len(problems) > 1 else ""
        raise InputError(f"{path}, row {problems[0].row}: {problems[0].reason}{more}")
    if not (outputs := collector.outputs()).modalities:
        raise InputError(f"{path}: the file holds no probabilities with a modality shown")
    for question in outputs.questions:
        for shown in question.undecided:
            if outputs.is_misnamed(shown):
                raise InputError(
                    f"{path}: {question.id} is undecided in {name_of(shown)!r}, "
                    f"which is not among the modalities {', '.join(outputs.modalities)}"
                )
    return outputs
