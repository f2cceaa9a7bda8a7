"""Carries out a run's chunks. A question that has been encoded for training is not encoded again."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from stumper._core.formats.atomic import write_bytes
from stumper._core.home import Home
from stumper._kinds.clips.masking import Asked, ChunkPlan, Recipe
from stumper_backend.choice.cutting import Cutter
from stumper_backend.choice.interface import BATCH_SIZE, Encoded, Progress
from stumper_backend.choice.loading import load


class Bench:
    """A loaded model, with its run's folder."""

    def __init__(self, home: Home, run: str, recipe: Recipe, folder: Path | None = None) -> None:
        self.run, self._home, self._recipe = run, home, recipe
        self._folder, self.model = folder or home.run(run), load(recipe)
        self._question = Cutter(home, recipe, spans=1).question

    def carry_out(self, chunk: ChunkPlan, progress: Progress) -> dict[str, Any]:
        version, rows, done = self.model.version, list[dict[str, Any]](), 0
        if chunk.step == "fit":
            examples = [
                (encoded, asked.gold or 0)
                for batch in batches(chunk.questions)
                for asked, encoded in zip(batch, self.encoded(batch, keep=True), strict=True)
            ]
            if not self._weights(chunk.half).exists():
                self.model.fit(examples, self._weights(chunk.half), self._recipe.seed, progress)
            return {"version": version, "rows": []}
        for batch in batches(chunk.questions):
            encoded = self.encoded(batch, keep=chunk.step == "encode")
            rows += self._rows(batch, encoded) if encoded[0].modalities else []
            progress(done := done + len(batch), len(chunk.questions))
        return {"version": version, "rows": rows}

    def _weights(self, half: str) -> Path:
        return self._home.weights(self.run, half)

    def _rows(self, batch: list[Asked], encoded: list[Encoded]) -> Iterator[dict[str, Any]]:
        for half in dict.fromkeys(half for asked in batch for half in asked.halves):
            weights = self._weights(half) if half else None
            own = {
                asked.id: notes for asked, notes in zip(batch, encoded, strict=True) if half in asked.halves
            }
            for id, probabilities in zip(
                own, self.model.under_every_mask([*own.values()], weights), strict=True
            ):
                yield {
                    "id": id,
                    "model": half,
                    "probabilities": probabilities,
                    "votes": self.model.votes(own[id], weights),
                    "omitted": own[id].omitted,
                }

    def encoded(self, batch: list[Asked], keep: bool) -> list[Encoded]:
        """For questions on one span."""
        paths = [self._notes_of(asked) for asked in batch]
        if all(path.exists() for path in paths):
            kept = [json.loads(path.read_bytes()) for path in paths]
        else:
            fresh = self.model.span([self._question(asked) for asked in batch])
            kept = [{"modalities": sorted(one.modalities), "notes": one.notes} for one in fresh]
            for path, notes in zip(paths, kept, strict=True) if keep else ():
                write_bytes(path, json.dumps({"format": 1, **notes}).encode())
        # The media are cut again if they are needed, so that thousands of examples fit in memory.
        return [
            Encoded(frozenset(notes["modalities"]), notes["notes"], partial(self._question, asked))
            for asked, notes in zip(batch, kept, strict=True)
        ]

    def _notes_of(self, asked: Asked) -> Path:
        content = asked.model_dump_json(exclude={"gold", "halves"}).encode()
        return self._folder / "notes" / f"{hashlib.sha256(content).hexdigest()}.json"


def batches(questions: Sequence[Asked]) -> Iterator[list[Asked]]:
    """Neighbours on one span."""
    for _, on_span in groupby(questions, lambda asked: (asked.sources, asked.start, asked.end)):
        listed = list(on_span)
        yield from (listed[at : at + BATCH_SIZE] for at in range(0, len(listed), BATCH_SIZE))
