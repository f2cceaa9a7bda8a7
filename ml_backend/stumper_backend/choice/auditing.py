"""Asks a masked model all that an audit needs to know of each question, and keeps its answers."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from stumper._api.studies import UsedModel
from stumper._core.chat.replies import LASTING, NoAnswer
from stumper._core.chat.settings import ServedModel
from stumper._core.chat.usage import Meter, Usage
from stumper._core.formats.journal import Journal
from stumper._core.validation import validate
from stumper._kinds.clips.instances import InstanceRow
from stumper._kinds.clips.masking import Recipe, most_calls
from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._kinds.clips.rules.masks import NOTHING
from stumper._kinds.clips.rules.shortcuts import overlaps
from stumper._kinds.modality.audit.benchmark import Benchmark, Sources, fingerprint
from stumper._kinds.modality.audit.results import ONE_FRAME, Audited, Limits, Outcome, Scores
from stumper_backend.choice.interface import BATCH_SIZE, DECLINED_UNDER, ChoiceModel
from stumper_backend.choice.loading import load
from stumper_backend.choice.question import Question, cut, modalities_of

_MOST_FAILURES_IN_A_ROW = 5


class Auditor:
    def __init__(self, recipe: Recipe, device: str, journal: Journal, limits: Limits) -> None:
        self._recipe, self._journal, self._limits = recipe, journal, limits
        self._served = recipe.model if isinstance(recipe.model, ServedModel) else None
        self._settings = recipe.model_dump_json(include={"modalities", "frames", "folder_fps", "language"})
        self._usage_key = ("usage", self._served.model if self._served else "")
        self._usage = Usage.model_validate_json(journal.get(self._usage_key) or "{}")
        self._meter = Meter(limits.calls - self._usage.calls)
        self._failures: list[str] = []
        self._failed_in_a_row, self._stopped = 0, ""
        try:
            self._model = load(recipe, device, self._meter)
        finally:
            self._count()

    def run(
        self, benchmark: Benchmark, rows: list[InstanceRow], progress: Callable[[int, int], None]
    ) -> Outcome:
        """Takes the rows clip by clip, and span by span."""
        outcome = Outcome(self._model.version, self._model.remarks)
        progress(0, len(rows))
        # Once it has stopped asking, it still gathers the answers of earlier runs.
        for clip, on_clip in groupby(rows, lambda row: row.clip):
            with benchmark.sources(clip) as sources:
                for _, on_span in groupby(on_clip, lambda row: (row.start, row.end)):
                    for audited in self._span(list(on_span), sources):
                        outcome.audited.append(audited)
                        progress(len(outcome.audited) + len(self._failures), len(rows))
        if self._stopped:
            outcome.unfinished = self._stopped
        elif self._failures:
            outcome.unfinished = f"{self._failures[0]}. Questions with no answer: {len(self._failures)}"
        if self._served:
            counts = self._usage.model_dump(exclude={"unmetered"})
            outcome.usage = validate(
                UsedModel, {"model": self._served.version, "cost": self._cost(), **counts}
            )
            if self._usage.unmetered and self._served.price:
                outcome.remarks.append(
                    f"The cost is too low. Answers with no count of tokens: {self._usage.unmetered:,}."
                )
        return outcome

    def _span(self, rows: list[InstanceRow], sources: Sources) -> Iterator[Audited]:
        recipe, files, new = self._recipe, fingerprint(sources), []

        def key(row: InstanceRow) -> tuple[str, ...]:
            asked = json.dumps([row.start, row.end, row.question, row.options])
            return self._model.version, self._model.method, self._settings, files, asked

        for row in rows:
            if earlier := self._journal.get(key(row)):
                yield Audited(row, Scores.model_validate_json(earlier))
            else:
                new.append(row)
        if not new or self._stopped:
            return
        excerpt = Excerpt(sources, rows[0].start, rows[0].end)
        media = cut(excerpt, frozenset(recipe.modalities), recipe.frames, recipe.folder_fps)
        # A served model's answers are kept one by one, since each has been paid for.
        size = 1 if self._served else BATCH_SIZE
        for batch in (new[at : at + size] for at in range(0, len(new), size)):
            scored = self._ask(batch, [Question(row.question, row.options, **media) for row in batch])
            for row, scores in zip(batch, scored, strict=False):
                self._journal.add(key(row), scores.model_dump_json())
                yield Audited(row, scores)

    def _ask(self, rows: list[InstanceRow], questions: list[Question]) -> list[Scores]:
        """Nothing where a served model fails on the question, or may no longer be asked."""
        self._stopped = self._stopped or self._limit_reached(questions[0])
        if self._stopped:
            return []
        try:
            scored = score(self._model, questions)
        except NoAnswer as error:
            self._failures.append(f"on question {rows[0].id}, {error}")
            self._failed_in_a_row += 1
            if error.failure in LASTING or self._failed_in_a_row >= _MOST_FAILURES_IN_A_ROW:
                self._stopped = self._failures[-1]
            return []
        finally:
            self._count()
        self._failed_in_a_row = 0
        return scored

    def _count(self) -> None:
        if self._served:
            self._usage += self._meter.take()
            self._journal.add(self._usage_key, self._usage.model_dump_json())

    def _cost(self) -> float | None:
        price = self._served and self._served.price
        return price.of(self._usage.input_tokens, self._usage.output_tokens) if price else None

    def _limit_reached(self, question: Question) -> str:
        if not self._served:
            return ""
        calls, most = self._usage.calls, self._limits
        # Each mask, and one frame.
        if calls + most_calls(len(question.options), 2 ** len(modalities_of(question)) + 1) > most.calls:
            return f"after {calls:,} calls, one more question could pass --max-calls, which is {most.calls:,}"
        if most.cost is not None and (cost := self._cost() or 0) >= most.cost:
            return f"the calls have cost {cost:.2f}, and --max-cost is {most.cost:g}"
        return ""


def score(model: ChoiceModel, questions: Sequence[Question]) -> list[Scores]:
    """For questions on one span."""
    encoded = model.span(questions)
    by_mask, one_frame = model.under_every_mask(encoded, None), _with_one_frame(model, questions)
    return [
        Scores(
            probabilities=by_mask[at],
            one_frame=one_frame[at][0] if one_frame else None,
            declined=encoded[at].notes.get(DECLINED_UNDER, [])
            + ([ONE_FRAME] if one_frame and one_frame[at][1] else []),
            blind=_rounded(model.in_every_order(question, by_mask[at][NOTHING])),
            subtitle_overlaps=overlaps(question.options, question.subtitles) if question.subtitles else None,
            omitted=encoded[at].omitted,
        )
        for at, question in enumerate(questions)
    ]


def _with_one_frame(
    model: ChoiceModel, questions: Sequence[Question]
) -> list[tuple[list[float], bool]] | None:
    """Each question's probabilities, and whether the model declined it."""
    if not (frames := questions[0].frames):
        return None
    middle = [frames[len(frames) // 2]]
    encoded = model.span([Question(question.text, question.options, middle) for question in questions])
    scores = model.score_all(encoded, [frozenset(["image"])], None)
    return [
        (_rounded(shares), bool(one.notes.get(DECLINED_UNDER)))
        for [shares], one in zip(scores, encoded, strict=True)
    ]


def _rounded(shares: list[float]) -> list[float]:
    """So that a tie is one."""
    return [round(share, 6) for share in shares]
