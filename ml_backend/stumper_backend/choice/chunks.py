"""Carries out a run's chunks. A question that has been encoded for training is not encoded again."""

import hashlib
import json
from functools import partial
from pathlib import Path
from typing import Any

from stumper._core.formats.atomic import write_bytes
from stumper._core.home import Home
from stumper._kinds.clips.masking import Asked, ChunkPlan, Recipe
from stumper_backend.choice.cutting import Cutter
from stumper_backend.choice.interface import Encoded, Progress
from stumper_backend.choice.loading import load
from stumper_backend.choice.question import modalities_of


class Bench:
    """A loaded model, with its run's folder."""

    def __init__(self, home: Home, run: str, recipe: Recipe, folder: Path | None = None) -> None:
        self.run, self._home, self._recipe = run, home, recipe
        self._folder, self.model = folder or home.run(run), load(recipe)
        self._question = Cutter(home, recipe, spans=1).question

    def carry_out(self, chunk: ChunkPlan, progress: Progress) -> dict[str, Any]:
        version, rows = self.model.version, []
        if chunk.step == "fit":
            examples = [
                (self.encoded(question, keep=True), question.gold or 0) for question in chunk.questions
            ]
            if not self._weights(chunk.half).exists():
                self.model.fit(examples, self._weights(chunk.half), self._recipe.seed, progress)
            return {"version": version, "rows": []}
        for done, asked in enumerate(chunk.questions, 1):
            encoded = self.encoded(asked, keep=chunk.step == "encode")
            rows += [self._row(asked, encoded, half) for half in asked.halves if encoded.modalities]
            progress(done, len(chunk.questions))
        return {"version": version, "rows": rows}

    def _weights(self, half: str) -> Path:
        return self._home.weights(self.run, half)

    def _row(self, asked: Asked, encoded: Encoded, half: str) -> dict[str, Any]:
        weights = self._weights(half) if half else None
        return {
            "id": asked.id,
            "model": half,
            "probabilities": self.model.under_every_mask([encoded], weights)[0],
            "votes": self.model.votes(encoded, weights),
        }

    def encoded(self, asked: Asked, keep: bool) -> Encoded:
        content = asked.model_dump_json(exclude={"gold", "halves"}).encode()
        path = self._folder / "notes" / f"{hashlib.sha256(content).hexdigest()}.json"
        if path.exists():
            kept = json.loads(path.read_bytes())
        else:
            question = self._question(asked)
            kept = {"modalities": sorted(modalities_of(question)), "notes": self.model.encode(question)}
            if keep:
                write_bytes(path, json.dumps({"format": 1, **kept}).encode())
        return Encoded(frozenset(kept["modalities"]), kept["notes"], partial(self._question, asked))
