from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from stumper._kinds.clips.rules import choosing
from stumper._kinds.clips.rules.masks import Mask, masks_of, name_of
from stumper_backend.choice.question import Question, modalities_of

# The most questions on one span that a model gets at once.
BATCH_SIZE = 8
WEIGHTS_FORMAT = {"stumper_format": "1"}
# Plain JSON, so that it can be kept between a run's steps.
Notes = dict[str, Any]
# The key of the notes that says, by modality or for the "question", what the model did not get.
OMITTED = "omitted"
# By the name of each mask.
Probabilities = dict[str, list[float]]
# The key of the notes that lists the masks under which it mostly chose no option.
DECLINED_UNDER = "declined"
# Called with the count done and the total.
Progress = Callable[[int, int], None]


class Encoded(NamedTuple):
    modalities: Mask
    notes: Notes
    # Cuts the media again, for a model whose notes are not enough.
    question: Callable[[], Question]

    @property
    def omitted(self) -> dict[str, str]:
        return dict(self.notes.get(OMITTED, {}))


class ChoiceModel(ABC):
    # Whether another order of the options can change which one it chooses.
    order_matters = True

    @property
    @abstractmethod
    def version(self) -> str: ...

    @property
    def remarks(self) -> list[str]:
        """What a reader of its results should know, for all questions alike."""
        return []

    @property
    def method(self) -> str:
        """Whatever its scores depend on that its version does not show."""
        return ""

    def encode(self, question: Question) -> Notes:
        """The work that neither the mask nor fine-tuning changes."""
        return {}

    def encode_all(self, questions: Sequence[Question]) -> list[Notes]:
        """For questions on one span, which share their frames, subtitles and audio."""
        return [self.encode(question) for question in questions]

    def span(self, questions: Sequence[Question]) -> list[Encoded]:
        """Encodes questions on one span. A modality that could not be cut is noted as omitted too."""
        encoded = []
        for question, notes in zip(questions, self.encode_all(questions), strict=True):
            if question.absent:
                notes = notes | {OMITTED: {**notes.get(OMITTED, {}), **question.absent}}
            encoded.append(Encoded(modalities_of(question), notes, partial(copy, question)))
        return encoded

    def fit(
        self, examples: Sequence[tuple[Encoded, int]], weights: Path, seed: int, progress: Progress
    ) -> None:
        """Fine-tunes on questions and their gold answers, with modalities dropped at random."""
        raise NotImplementedError

    def epoch(
        self,
        examples: Sequence[tuple[Encoded, int]],
        before: Path | None,
        after: Path,
        seed: int,
        progress: Progress,
    ) -> None:
        """One pass of such fine-tuning, from earlier weights or from none."""
        raise NotImplementedError

    @abstractmethod
    def score(self, encoded: Encoded, masks: Sequence[Mask], weights: Path | None) -> list[list[float]]:
        """The options' probabilities, with just the modalities of each mask shown."""

    def score_all(
        self, encoded: Sequence[Encoded], masks: Sequence[Mask], weights: Path | None
    ) -> list[list[list[float]]]:
        """For questions on one span."""
        return [self.score(question, masks, weights) for question in encoded]

    def under_every_mask(self, encoded: Sequence[Encoded], weights: Path | None) -> list[Probabilities]:
        """For questions on one span."""
        masks = masks_of(encoded[0].modalities)
        return [
            {
                name_of(mask): [round(share, 6) for share in shares]
                for mask, shares in zip(masks, scores, strict=True)
            }
            for scores in self.score_all(encoded, masks, weights)
        ]

    def in_every_order(self, question: Question, in_one_order: list[float]) -> list[float]:
        """The mean of its probabilities with nothing shown, over several orders of the options."""
        if not self.order_matters:
            return in_one_order
        orders = choosing.orders(question.text, question.options)
        turned = [Question(question.text, [question.options[at] for at in order]) for order in orders]
        scores = self.score_all(self.span(turned), [frozenset()], None)
        return choosing.mean_over([shares for [shares] in scores], orders)

    def votes(self, encoded: Encoded, weights: Path | None) -> dict[str, list[int]]:
        """By modality, the choices of models that were trained on it alone."""
        return {}
