"""A built-in model under all masks: as a run does it, and with a pass for each question and mask."""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from stumper._core.errors import InputError
from stumper._core.home import Home
from stumper._core.models import wanted_device
from stumper._kinds.clips.masking import UNTRAINED, Asked, ChunkPlan, Recipe
from stumper._kinds.clips.rules.masks import Mask, masks_of, name_of
from stumper._ops.results import MasksBenchmark
from stumper_backend.bench.clips import Span, media_of, spans_in
from stumper_backend.bench.hardware import hardware
from stumper_backend.choice.chunks import Bench
from stumper_backend.choice.fusion import Fusion
from stumper_backend.choice.joint import Joint
from stumper_backend.choice.question import Question
from stumper_backend.models.device import choose_device

_ON_A_SPAN = 5
_RUN = "bench"
# Questions by masks by options.
Scores = list[list[list[float]]]


class _Sides:
    """Each takes one span, starts with nothing kept, and adds to its own time."""

    def __init__(self, home: Home, recipe: Recipe) -> None:
        self._home, self._recipe, self._masks = home, recipe, masks_of(recipe.modalities)
        self._bench = Bench(home, _RUN, recipe)
        assert isinstance(self._bench.model, Fusion | Joint)
        self.model = self._bench.model
        self.seconds = dict.fromkeys(["run", "shared", "separate", "shared_cutting", "separate_cutting"], 0.0)

    def warm_up(self, span: Span) -> None:
        excerpt, rows = span
        question = Question(
            rows[0].question, rows[0].options, **media_of(excerpt, self._recipe, self._masks[-1])
        )
        self.model.under_every_mask(self.model.span([question]), None)

    def run(self, span: Span) -> Scores:
        """What a worker does with a chunk: it cuts and encodes the span once, for all its questions."""
        excerpt, rows = span
        sources = {kind: self._stored(path) for kind, path in excerpt.sources.items()}
        on_span = {"sources": sources, "start": excerpt.start, "end": excerpt.end, "halves": [UNTRAINED]}
        questions = [
            Asked.model_validate({"id": at, "text": row.question, "options": row.options, **on_span})
            for at, row in enumerate(rows)
        ]
        chunk = ChunkPlan(run=_RUN, recipe=self._recipe, step="score", half=UNTRAINED, questions=questions)
        self.model.forget()
        start = time.perf_counter()
        scored = self._bench.carry_out(chunk, lambda *_: None)["rows"]
        self.seconds["run"] += time.perf_counter() - start
        return [[row["probabilities"][name_of(mask)] for mask in self._masks] for row in scored]

    def shared(self, span: Span) -> Scores:
        """One pass for each question, with all its masks."""
        return [self._pass("shared", span, at, self._masks) for at in range(len(span[1]))]

    def separate(self, span: Span) -> Scores:
        return [
            [self._pass("separate", span, at, [mask])[0] for mask in self._masks]
            for at in range(len(span[1]))
        ]

    def _pass(self, side: str, span: Span, at: int, masks: list[Mask]) -> list[list[float]]:
        """It decodes and encodes only what its masks show."""
        excerpt, row = span[0], span[1][at]
        self.model.forget()
        start = time.perf_counter()
        question = Question(row.question, row.options, **media_of(excerpt, self._recipe, masks[-1]))
        when_cut = time.perf_counter()
        scores = self.model.score_all(self.model.span([question]), masks, None)[0]
        self.seconds[side] += time.perf_counter() - when_cut
        self.seconds[f"{side}_cutting"] += when_cut - start
        return scores

    def _stored(self, path: Path) -> str:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._home.source(digest).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, self._home.source(digest))
        return digest


def run(folder: Path, recipe: Recipe, count: int, say: Callable[[str], None]) -> MasksBenchmark:
    with TemporaryDirectory() as scratch:
        if not (spans := list(_complete(spans_in(folder, Path(scratch)), recipe, count))):
            raise InputError(f"{folder}: none of its questions has frames, subtitles and audio")
        sides, difference = _Sides(Home(Path(scratch)), recipe), 0.0
        say("Loading the model (a download of 2 GB the first time)")
        sides.warm_up(spans[0])
        for number, span in enumerate(spans):
            say(f"Clip {number + 1} of {len(spans)}")
            # The sides take turns to go first, since a machine's speed drifts.
            turns = [sides.run, sides.shared, sides.separate]
            outputs = [side(span) for side in (turns[::-1] if number % 2 else turns)]
            for question in zip(*outputs, strict=True):
                difference = max(difference, float(np.ptp(question, axis=0).max()))
    seconds, questions = sides.seconds, sum(len(rows) for _, rows in spans)
    return {
        "ratios": {
            "whole_run": round((seconds["separate"] + seconds["separate_cutting"]) / seconds["run"], 2),
            "shared_encoders": round(seconds["separate"] / seconds["shared"], 2),
        },
        "largest_difference": difference,
        "timings": {f"{name}_seconds": round(total / questions, 3) for name, total in seconds.items()},
        "setup": {
            "model": sides.model.version,
            "questions": questions,
            "clips": len(spans),
            "frames": recipe.frames,
        },
        "hardware": hardware(choose_device(wanted_device())),
    }


def _complete(spans: list[Span], recipe: Recipe, count: int) -> Iterator[Span]:
    """That many questions, at most five to a span, on spans that have every modality."""
    for excerpt, rows in spans:
        if count and not media_of(excerpt, recipe, frozenset(recipe.modalities))["absent"]:
            yield excerpt, (taken := rows[: min(count, _ON_A_SPAN)])
            count -= len(taken)
