"""SmolVLM, given the frames, subtitles and transcript together. It scores each option's text."""

import random
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file, save

from stumper._core.formats.atomic import replacing, write_bytes
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.rules.masks import Mask
from stumper_backend.choice.encoders import Listener, View, Watcher
from stumper_backend.choice.encoders.omissions import noted
from stumper_backend.choice.interface import WEIGHTS_FORMAT, ChoiceModel, Encoded, Notes, Progress
from stumper_backend.choice.question import Question

_RATE, _AT_ONCE, _CHECKPOINT_EVERY = 1e-4, 4, 40
# Raised when the prompts or their weights change, since forests fit only the scores that they learnt from.
_SCORING = 2


class Joint(ChoiceModel):
    order_matters = False

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self._watcher, self._device = Watcher(recipe.encoders.joint, device), device
        self._listener = Listener(recipe.encoders.audio, device, recipe.language)
        self._hears = "audio" in recipe.modalities
        self._weights: Path | None = None

    @cached_property
    def version(self) -> str:
        networks = [self._watcher, self._listener] if self._hears else [self._watcher]
        return f"joint {', '.join(network.version for network in networks)}, scoring {_SCORING}"

    def forget(self) -> None:
        """Drops the encodings that it keeps of recent frames and sound."""
        self._watcher.forget()
        self._listener.forget()

    def encode(self, question: Question) -> Notes:
        return self.encode_all([question])[0]

    def encode_all(self, questions: Sequence[Question]) -> list[Notes]:
        audio = questions[0].audio
        heard = self._listener.listen(audio) if self._hears and audio is not None else None
        notes, encoded = {"transcript": heard.text} if heard else {}, []
        for question in questions:
            omitted = self._watcher.omitted(question, _passages(question, notes))
            if heard:
                omitted["audio"] += heard.omitted
            encoded.append(notes | noted(omitted))
        return encoded

    def score(self, encoded: Encoded, masks: Sequence[Mask], weights: Path | None) -> list[list[float]]:
        return self.score_all([encoded], masks, weights)[0]

    @torch.no_grad()
    def score_all(
        self, encoded: Sequence[Encoded], masks: Sequence[Mask], weights: Path | None
    ) -> list[list[list[float]]]:
        if weights != self._weights:
            self._start(0) if weights is None else self._load(load_file(weights))
            self._weights = weights
        scores = [logits.softmax(0).tolist() for logits in self._logits(encoded, masks)]
        return [scores[at : at + len(masks)] for at in range(0, len(scores), len(masks))]

    def fit(
        self, examples: Sequence[tuple[Encoded, int]], weights: Path, seed: int, progress: Progress
    ) -> None:
        self.epoch(examples, None, weights, seed, progress)

    def epoch(
        self,
        examples: Sequence[tuple[Encoded, int]],
        before: Path | None,
        after: Path,
        seed: int,
        progress: Progress,
    ) -> None:
        """It resumes from its checkpoint to the same weights."""
        adapter, checkpoint, first = self._watcher.adapter, after.with_suffix(".checkpoint"), 0
        self._load(load_file(before)) if before else self._start(seed)
        self._weights = checkpoint
        optimiser = torch.optim.AdamW(adapter.values(), _RATE)
        if checkpoint.exists():
            state = torch.load(checkpoint, self._device, weights_only=True)
            self._load(state["adapter"])
            optimiser.load_state_dict(state["optimiser"])
            first = state["done"]
        order = random.Random(seed).sample(list(examples), len(examples))
        for done, (encoded, gold) in enumerate(order[first:], first + 1):
            luck = random.Random(f"{seed}:{done}")
            shown = frozenset(name for name in sorted(encoded.modalities) if luck.random() < 0.5)
            loss = -self._logits([encoded], [shown])[0].log_softmax(0)[gold]
            (loss / _AT_ONCE).backward()  # type: ignore[no-untyped-call]
            if done % _AT_ONCE == 0 or done == len(order):
                if torch.nn.utils.clip_grad_norm_(adapter.values(), 1).isfinite():
                    optimiser.step()
                optimiser.zero_grad()
            if done % _CHECKPOINT_EVERY == 0:
                with replacing(checkpoint) as file:
                    torch.save(
                        {"format": 1, "adapter": adapter, "optimiser": optimiser.state_dict(), "done": done},
                        file,
                    )
            progress(done, len(order))
        write_bytes(
            after,
            save({name: parameter.detach().cpu() for name, parameter in adapter.items()}, WEIGHTS_FORMAT),
        )
        checkpoint.unlink(missing_ok=True)

    def _start(self, seed: int) -> None:
        """An adapter that changes nothing yet."""
        luck = torch.Generator().manual_seed(seed % 2**63)
        adapter = self._watcher.adapter.items()
        self._load(
            {
                name: torch.randn(parameter.shape, generator=luck)
                * ("lora_A" in name)
                / parameter.shape[1] ** 0.5
                for name, parameter in adapter
            }
        )

    def _load(self, values: dict[str, torch.Tensor]) -> None:
        for name, parameter in self._watcher.adapter.items():
            parameter.data.copy_(values[name])
            parameter.grad = None

    def _logits(self, encoded: Sequence[Encoded], masks: Sequence[Mask]) -> list[torch.Tensor]:
        """For each question on one span, and each mask."""
        questions, views = [one.question() for one in encoded], []
        for question, one in zip(questions, encoded, strict=True):
            passages = {
                name: self._watcher.fitted(passage, question)
                for name, passage in _passages(question, one.notes).items()
            }
            for mask in masks:
                shown = {name: passage for name, passage in passages.items() if name in mask}
                views.append(View(question, "image" in mask, shown))
        frames = questions[0].frames if any("image" in mask for mask in masks) else None
        return self._watcher.logits(frames or [], views)


def _passages(question: Question, notes: Notes) -> dict[str, str]:
    passages = {"text": question.subtitles, "audio": notes.get("transcript")}
    return {name: passage for name, passage in passages.items() if passage is not None}
