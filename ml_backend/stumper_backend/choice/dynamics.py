"""Follows the gold option's probability through a fine-tuning. Finished epochs outlive a kill."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from stumper._core.formats.atomic import write_bytes
from stumper._core.home import Home
from stumper._kinds.clips.masking import Dynamics
from stumper._kinds.plans import TaskResult
from stumper_backend.choice.chunks import Bench, batches
from stumper_backend.choice.interface import Encoded


def follow(wanted: Dynamics, home: Home, scratch: Path, say: Callable[[str, int, int], None]) -> TaskResult:
    bench, asked = (
        Bench(home, wanted.run, wanted.recipe, None if wanted.run else scratch),
        wanted.train + wanted.held_out,
    )
    examples: dict[int, tuple[Encoded, int]] = {}
    for batch in batches(asked):
        say("encoding", len(examples), len(asked))
        for question, encoded in zip(batch, bench.encoded(batch, keep=True), strict=True):
            examples[question.id] = encoded, question.gold or 0
    train, before, epochs = [examples[question.id] for question in wanted.train], None, []
    for number in range(1, wanted.epochs + 1):
        weights, scores = scratch / f"epoch-{number}.safetensors", scratch / f"epoch-{number}.json"
        if not weights.exists():
            bench.model.epoch(
                train, before, weights, wanted.recipe.seed + number, partial(say, f"epoch {number}")
            )
        if not scores.exists():
            by_question = []
            for done, (encoded, gold) in enumerate(examples.values()):
                say(f"scoring after epoch {number}", done, len(examples))
                by_question.append(
                    round(bench.model.score(encoded, [encoded.modalities], weights)[0][gold], 6)
                )
            write_bytes(scores, json.dumps(by_question).encode())
        epochs.append(json.loads(scores.read_bytes()))
        before = weights
    curves = dict(zip(examples, map(list, zip(*epochs, strict=True)), strict=True))
    return TaskResult(name=bench.model.version, curves=curves)
