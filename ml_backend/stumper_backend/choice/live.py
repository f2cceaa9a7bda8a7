"""A masked model that scores questions as they come: writers' drafts and, if it is served, a run's."""

import threading
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
from PIL import Image

from stumper._core.chat.replies import NoAnswer
from stumper._core.chat.usage import Meter
from stumper._core.home import Home
from stumper._kinds.clips.masking import LIVE, Asked, LiveScores, Recipe
from stumper_backend.choice.cutting import Cutter
from stumper_backend.choice.loading import load
from stumper_backend.choice.question import AUDIO_RATE, Question, masked
from stumper_backend.engine.pool import Loaded
from stumper_backend.models.turns import turn

# About 10 MB each, for a writer's scene. A run's spans may be hours long, and come one after the other.
_SPANS, _SPANS_IF_SERVED = 24, 4


class LiveChoice:
    def __init__(self, home: Home, recipe: Recipe) -> None:
        self.meter, is_local = Meter(), isinstance(recipe.model, str)
        self._model = load(recipe, meter=self.meter)
        self._cutter = Cutter(home, recipe, _SPANS if is_local else _SPANS_IF_SERVED)
        self._in_order: AbstractContextManager[object] = threading.Lock() if is_local else nullcontext()
        self.version, self._is_local = self._model.version, is_local
        if is_local:
            # Its encoders load when they are first needed, which must not be in front of a writer.
            media = [Image.new("RGB", (320, 240), "gray")], "Hello.", np.zeros(AUDIO_RATE, np.float32)
            question = Question("Is it gray?", ["yes", "no"], *media)
            self._score(masked(question, frozenset(recipe.modalities)), None)

    def ask(self, asked: Asked, weights: Path | None) -> Future[LiveScores]:
        answer = Future[LiveScores]()

        def work() -> None:
            with self._in_order:
                if answer.set_running_or_notify_cancel():
                    try:
                        answer.set_result(self._score(self._cutter.question(asked), weights))
                    except Exception as error:
                        answer.set_exception(error)

        # A thread that stayed would keep its OpenMP workers, and slow the other models' runner down.
        threading.Thread(target=work, daemon=True).start()
        return answer

    def _score(self, question: Question, weights: Path | None) -> LiveScores:
        with turn() if self._is_local else nullcontext():
            return self._scores_of(question, weights)

    def _scores_of(self, question: Question, weights: Path | None) -> LiveScores:
        [encoded] = self._model.span([question])
        # A run keeps no scores of a question that has no modality, so none is paid for.
        if not (encoded.modalities or self._is_local):
            return LiveScores(model_version=self.version)
        try:
            [probabilities] = self._model.under_every_mask([encoded], weights)
        except NoAnswer as error:
            # The calls that it took must reach the study's count all the same.
            return LiveScores(model_version=self.version, failure=error.failure, detail=error.detail)
        return LiveScores(model_version=self.version, probabilities=probabilities, omitted=encoded.omitted)


def load_live(home: Home, name: str) -> Loaded[LiveChoice]:
    model = LiveChoice(home, Recipe.model_validate_json(name.removeprefix(LIVE)))
    return Loaded(model, model.version)
