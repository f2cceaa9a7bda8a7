"""SigLIP, which tells how well a caption describes a frame."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import torch
import transformers
from PIL import Image

from stumper_backend.choice.encoders import omissions
from stumper_backend.choice.encoders.network import Network, frame_key
from stumper_backend.choice.question import Question


class Looker(Network):
    _builder, _kinds, _most_remembered = transformers.AutoModel, ("siglip",), 10_000

    @torch.no_grad()
    def scores(self, frames: Sequence[Image.Image], questions: Sequence[Question]) -> list[list[list[float]]]:
        """For each option, how well it and its question describe the frames: on average, and at best."""
        network, _ = self._loaded
        seen = torch.stack(self._remembered(frames, frame_key, self._see, at_once=12))
        captions = [caption for question in questions for caption in _captions(question)]
        alike = torch.stack(self._remembered(captions, str, self._describe, at_once=64)) @ seen.T
        logits = alike * network.logit_scale.float().exp() + network.logit_bias.float()
        scores = torch.stack([logits.mean(1), logits.amax(1)], 1).tolist()
        ends = list(accumulate(len(question.options) for question in questions))
        return [scores[start:end] for start, end in pairwise([0, *ends])]

    def omitted(self, question: Question) -> list[str]:
        network, processor = self._loaded
        longest = max(map(len, processor.tokenizer(_captions(question)).input_ids))
        is_cut = longest > network.config.text_config.max_position_embeddings
        return [omissions.LONG_CAPTION] if is_cut else []

    def _see(self, frames: list[Image.Image]) -> torch.Tensor:
        network, processor = self._loaded
        pixels = processor.image_processor(frames, return_tensors="pt").pixel_values
        return _unit(network.vision_model(pixels.to(self._device, network.dtype)).pooler_output)

    def _describe(self, captions: list[str]) -> torch.Tensor:
        network, processor = self._loaded
        length = network.config.text_config.max_position_embeddings
        # A caption that is too long loses its start, and keeps the option.
        processor.tokenizer.truncation_side = "left"
        # It was trained with this padding, and is poor without it.
        tokens = processor.tokenizer(
            captions, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        return _unit(network.text_model(tokens.input_ids.to(self._device)).pooler_output)


def _captions(question: Question) -> list[str]:
    return [f"{question.text} {option}" for option in question.options]


def _unit(vectors: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.normalize(vectors.float(), dim=-1)
