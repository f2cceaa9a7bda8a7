"""One thread that runs every model, since one pass already uses the whole processor.

Questions that wait together are answered as a batch. Images are encoded in between, a layer at a time.
"""

import logging
import threading
import time
from concurrent.futures import Future
from functools import partial
from typing import Any

import torch

from stumper_backend.answers import Answer, Answerer, ImageSource
from stumper_backend.engine.cache import Cache
from stumper_backend.engine.pool import Loaded
from stumper_backend.engine.questions import Key, PendingQuestion, as_failure, next_batch
from stumper_backend.models.device import is_out_of_memory
from stumper_backend.models.interface import Model, Steps
from stumper_backend.models.memory import release_memory
from stumper_backend.models.turns import turn

logger = logging.getLogger(__name__)

_MOST_IMAGES_AHEAD = 128
# Memory may have been short only for a while, as when another process held the GPU.
_REGROW_AFTER_SECONDS = 60


class Runner:
    def __init__(self, cache_bytes: int) -> None:
        # An image whose keys and values were dropped is quick to restore while its embeddings remain.
        self._embeddings, self._primed = Cache(cache_bytes // 8), Cache(cache_bytes * 7 // 8)
        self._changed, self._closed = threading.Condition(), False
        self._questions: list[PendingQuestion] = []
        self._encodings: dict[Key, Steps[Any]] = {}
        self._smaller_batches: dict[Model, tuple[int, float]] = {}
        self._to_forget: set[Model] = set()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def cached_bytes(self) -> int:
        return self._embeddings.used + self._primed.used

    def prepare(self, model: Model, picture: ImageSource) -> None:
        """Encodes an image when there is time, for questions to come."""
        with self._changed:
            if len(self._encodings) < _MOST_IMAGES_AHEAD:
                self._begin_encoding(model, picture)
                self._changed.notify()

    def ask(self, model: Model, picture: ImageSource, text: str) -> Future[Answer]:
        """Cancel the future if nobody waits for it any more."""
        question = PendingQuestion(model, picture, text)
        with self._changed:
            self._questions.append(question)
            self._changed.notify()
        return question.answer

    def answerer(self, loaded: Loaded[Model]) -> Answerer:
        return Answerer(loaded.version, partial(self.ask, loaded.model))

    def forget(self, models: list[Model]) -> None:
        """Drops their cached images, which would keep their weights in memory."""
        with self._changed:
            self._to_forget.update(models)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    @torch.inference_mode()
    def _run(self) -> None:
        while not self._closed:
            try:
                self._step()
                if self._forget():
                    release_memory()
            except Exception as error:
                # Such as a lost GPU. Without this thread, every later question would wait for ever.
                with self._changed:
                    self._encodings.clear()
                    failure, waiting = as_failure(error), list(self._questions)
                for question in waiting:
                    question.end(failure)

    def _step(self) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._questions or self._encodings or self._to_forget or self._closed
            )
            self._questions = [question for question in self._questions if not question.answer.done()]
            for question in self._questions:
                if question.primed is None:
                    question.primed = self._primed.get(question.key)
            ready = [question for question in self._questions if question.primed is not None]
            if awaited := next((question for question in self._questions if question.primed is None), None):
                self._begin_encoding(awaited.model, awaited.picture)
            ahead = next(iter(self._encodings), None)
        with turn():
            started = time.monotonic()
            if ready:
                self._answer(ready[0].model, next_batch(ready, self._batch_limit(ready[0].model)))
            if awaited:
                # It gets as long as the batch took, so that a stream of questions cannot starve it.
                self._advance(awaited.key, seconds=time.monotonic() - started)
            elif ahead and not ready:
                self._advance(ahead, seconds=0)

    def _forget(self) -> bool:
        with self._changed:
            models, self._to_forget = self._to_forget, set()
        for model in models:
            self._smaller_batches.pop(model, None)
            for cache in (self._embeddings, self._primed):
                cache.drop(lambda key: key[0] in models)
        return bool(models)

    def _batch_limit(self, model: Model) -> int:
        limit, until = self._smaller_batches.get(model, (0, 0.0))
        return limit if limit and time.monotonic() < until else model.batch_limit

    def _answer(self, model: Model, batch: list[PendingQuestion]) -> None:
        """Questions left unanswered come round again."""
        try:
            for index, answer in model.answer(
                [question.primed for question in batch], [question.text for question in batch]
            ):
                batch[index].end(answer.checked())
            return
        except (Exception, SystemExit) as error:
            failure, out_of_memory = as_failure(error), is_out_of_memory(error)
        # Here the traceback, and the tensors that it held, are gone.
        if out_of_memory and len(batch) > 1:
            self._smaller_batches[model] = (len(batch) // 2, time.monotonic() + _REGROW_AFTER_SECONDS)
            release_memory()
        elif len(batch) > 1:
            # One bad question must not fail the others.
            for question in batch:
                if not question.answer.done():
                    self._answer(model, [question])
        elif not (out_of_memory and self._free_memory()):
            batch[0].end(failure)

    def _begin_encoding(self, model: Model, picture: ImageSource) -> None:
        self._encodings.setdefault((model, picture.key), self._encode(model, picture))

    def _encode(self, model: Model, picture: ImageSource) -> Steps[Any]:
        key = (model, picture.key)
        if (primed := self._primed.get(key)) is None:
            if (embeddings := self._embeddings.get(key)) is None:
                embeddings = yield from model.encode(picture.open())
                logger.info("Encoded %s for %s", picture.key, type(model).__name__)
                yield
            primed = model.prime(embeddings)
            self._primed.put(key, primed)
            if primed is not embeddings:
                self._embeddings.put(key, embeddings)
        return primed

    def _advance(self, key: Key, seconds: float) -> None:
        steps, until = self._encodings[key], time.monotonic() + seconds
        primed, failure, out_of_memory = None, None, False
        try:
            next(steps)
            while time.monotonic() < until:
                next(steps)
            return
        except StopIteration as end:
            primed = end.value
        except (Exception, SystemExit) as error:
            failure, out_of_memory = as_failure(error), is_out_of_memory(error)
        with self._changed:
            del self._encodings[key]
            waiting = [question for question in self._questions if question.key == key]
        if not (out_of_memory and self._free_memory()):
            for question in waiting:
                question.primed = primed
                if failure:
                    question.end(failure)

    def _free_memory(self) -> bool:
        """Drops half of the caches. Returns False if they were empty."""
        had_some = self.cached_bytes > 0
        for cache in (self._embeddings, self._primed):
            cache.trim(cache.used // 2)
        release_memory()
        return had_some
