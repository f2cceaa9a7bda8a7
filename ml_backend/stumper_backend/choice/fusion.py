"""Late fusion. Each encoder scores the options once, and a head weighs those of the modalities shown."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save

from stumper._core.formats.atomic import write_bytes
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.rules.masks import Mask
from stumper_backend.choice import head
from stumper_backend.choice.encoders import Listener, Looker, Reader
from stumper_backend.choice.encoders.omissions import noted
from stumper_backend.choice.interface import WEIGHTS_FORMAT, ChoiceModel, Encoded, Notes, Progress
from stumper_backend.choice.question import Question


class Fusion(ChoiceModel):
    order_matters = False

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        names, self._modalities = recipe.encoders, recipe.modalities
        self._looker, self._reader = Looker(names.image, device), Reader(names.text, device)
        self._listener = Listener(names.audio, device, recipe.language)

    @property
    def version(self) -> str:
        networks = {"image": self._looker, "text": self._reader, "audio": self._listener}
        used = (network for name, network in networks.items() if name in ("text", *self._modalities))
        return f"fusion of {', '.join(network.version for network in used)}"

    def forget(self) -> None:
        """Drops the encodings that it keeps of recent frames, captions and sound."""
        self._looker.forget()
        self._listener.forget()

    def encode(self, question: Question) -> Notes:
        return self.encode_all([question])[0]

    def encode_all(self, questions: Sequence[Question]) -> list[Notes]:
        span = questions[0]
        heard = None if span.audio is None else self._listener.listen(span.audio)
        passages = {"question": "", "text": span.subtitles, "audio": heard.text if heard else None}
        read = {
            name: self._reader.read(text, questions) for name, text in passages.items() if text is not None
        }
        seen = None if span.frames is None else self._looker.scores(span.frames, questions)
        encoded = []
        for at, question in enumerate(questions):
            notes = {name: readings[at].scores for name, readings in read.items()}
            omitted = {name: readings[at].omitted for name, readings in read.items()}
            omitted["question"] += self._reader.omitted(question)
            if seen:
                notes["image"], omitted["image"] = seen[at], self._looker.omitted(question)
            if heard:
                omitted["audio"] += heard.omitted
            encoded.append(notes | noted(omitted))
        return encoded

    def fit(
        self, examples: Sequence[tuple[Encoded, int]], weights: Path, seed: int, progress: Progress
    ) -> None:
        batch = head.batch_of([encoded.notes for encoded, _ in examples])
        write_bytes(
            weights, save(head.fit(batch, torch.tensor([gold for _, gold in examples]), seed), WEIGHTS_FORMAT)
        )

    def epoch(
        self,
        examples: Sequence[tuple[Encoded, int]],
        before: Path | None,
        after: Path,
        seed: int,
        progress: Progress,
    ) -> None:
        batch, gold = head.batch_of([notes.notes for notes, _ in examples]), [gold for _, gold in examples]
        write_bytes(after, save(head.epoch(_read(before), batch, torch.tensor(gold), seed), WEIGHTS_FORMAT))

    def score(self, encoded: Encoded, masks: Sequence[Mask], weights: Path | None) -> list[list[float]]:
        shown = torch.tensor([[[float(name in mask) for name in head.STREAMS[1:]] for mask in masks]])
        first = {name: tensor[:1] for name, tensor in _read(weights).items()}
        return head.logits(first, head.batch_of([encoded.notes] * len(masks)), shown)[0].softmax(-1).tolist()

    def votes(self, encoded: Encoded, weights: Path | None) -> dict[str, list[int]]:
        if weights is None:
            return {}
        voters = {name: tensor[1:] for name, tensor in _read(weights).items()}
        chosen = head.logits(voters, head.batch_of([encoded.notes]), head.VOTERS_SHOWN[:, None]).argmax(-1)
        by_modality = zip(head.STREAMS[1:], chosen.reshape(-1, head.VOTERS).tolist(), strict=True)
        return {name: part for name, part in by_modality if name in encoded.modalities}


@lru_cache(4)
def _read(weights: Path | None) -> dict[str, torch.Tensor]:
    return load_file(weights) if weights else head.untrained()
