"""SmolVLM, which takes frames and passages together and tells how likely each option is as the answer."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import regex
import torch
import transformers
from PIL import Image

from stumper_backend.choice.encoders import omissions
from stumper_backend.choice.encoders.fitting import Wording, fitted, wording_of
from stumper_backend.choice.encoders.key_sentence import key_sentence
from stumper_backend.choice.encoders.network import Network, frame_key
from stumper_backend.choice.encoders.prefix_tree import Ending, log_probabilities
from stumper_backend.choice.question import Question
from stumper_backend.models.device import precision
from stumper_backend.models.prompts import BRIEFLY

_PASSAGE_TOKENS = 1024
_TITLES = {"text": "Subtitles", "audio": "Heard"}
# So small a model joins the frames with one sentence, but is at chance once a second one stands beside it.
# What the key sentence alone adds to the answer is therefore added this many times.
_KEY_WEIGHT = 3
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}--\p{Common}]")
_RANK = 8


class View(NamedTuple):
    """A question as one mask shows it."""

    question: Question
    has_frames: bool
    # By modality, what `fitted` left of it.
    passages: Mapping[str, str]


class Watcher(Network):
    _builder, _kinds = transformers.AutoModelForImageTextToText, ("smolvlm", "idefics3")
    # About 250 kB a frame.
    _most_remembered = 256

    @property
    def adapter(self) -> dict[str, torch.nn.Parameter]:
        return _adapter(self._loaded[0])

    def fitted(self, passage: str, question: Question) -> str:
        return fitted(passage, " ".join([question.text, *question.options]), self._tokens, _PASSAGE_TOKENS)

    def omitted(self, question: Question, passages: Mapping[str, str]) -> dict[str, list[str]]:
        omitted = {"question": self._wording(question).omitted}
        omitted["question"] += _unknown(" ".join([question.text, *question.options]))
        for name, passage in passages.items():
            kept = self.fitted(passage, question)
            omitted[name] = [*([omissions.NEAREST] if kept != passage else []), *_unknown(kept)]
        return omitted

    def logits(self, frames: Sequence[Image.Image], views: Sequence[View]) -> list[torch.Tensor]:
        """For each view, one for each option. What their prompts share is read once."""
        seen = self._remembered(frames, frame_key, self._see, at_once=3)
        pictures, wordings = self._pictures(seen), [self._wording(view.question) for view in views]
        prompts = [
            self._prompts(pictures if view.has_frames else [], view, wording)
            for view, wording in zip(views, wordings, strict=True)
        ]
        endings = [
            Ending(tuple(prompt), tuple(option))
            for weighted, wording in zip(prompts, wordings, strict=True)
            for _, prompt in weighted
            for option in wording.options
        ]
        embed = partial(self._embed, torch.cat(seen) if seen else None)
        means = (tokens.mean() for tokens in log_probabilities(self._loaded[0], embed, endings))
        return [
            torch.stack(
                [weight * torch.stack(list(islice(means, len(wording.options)))) for weight, _ in weighted]
            ).sum(0)
            for weighted, wording in zip(prompts, wordings, strict=True)
        ]

    def _prompts(self, pictures: list[int], view: View, wording: Wording) -> list[tuple[int, list[int]]]:
        """Each with its weight in the result. They follow SmolVLM's chat template."""
        start = self._marked(f"{self._loaded[1][0].bos_token or ''}User:") + pictures
        end = self._tokens(f"\n{BRIEFLY}") + self._marked("<end_of_utterance>\nAssistant:")
        said = "".join(f"{_TITLES[name]}: {passage}\n" for name, passage in view.passages.items())
        prompts = [(1, start + self._tokens(said) + wording.question + end)]
        if sentence := key_sentence(view.passages.values(), view.question.text):
            asked = start + wording.question
            prompts += [
                (_KEY_WEIGHT, asked + self._tokens(f" {sentence}") + end),
                (-_KEY_WEIGHT, asked + end),
            ]
        return prompts

    def _wording(self, question: Question) -> Wording:
        options = [self._tokens(f" {option[:1].upper()}{option[1:]}") for option in question.options]
        return wording_of(self._tokens(question.text), options)

    def _pictures(self, seen: Sequence[torch.Tensor]) -> list[int]:
        """The frames' vectors stand among the tokens as -1, -2 and so on."""
        tokens, first = [], -1
        for vectors in seen:
            tokens += self._marked("<fake_token_around_image><global-img>")
            tokens += range(first, first := first - len(vectors), -1)
            tokens += self._marked("<fake_token_around_image>")
        return tokens

    def _embed(self, vectors: torch.Tensor | None, tokens: torch.Tensor) -> torch.Tensor:
        embeddings: torch.Tensor = self._loaded[0].get_input_embeddings()(tokens.clamp(min=0))
        if vectors is not None:
            embeddings[tokens < 0] = vectors[-1 - tokens[tokens < 0]]
        return embeddings

    def _tokens(self, text: str) -> list[int]:
        """Someone who types "<image>" gets those letters, and not the model's control token."""
        return list(self._loaded[1][0].encode(text, add_special_tokens=False, split_special_tokens=True))

    def _marked(self, text: str) -> list[int]:
        return list(self._loaded[1][0].encode(text, add_special_tokens=False))

    @torch.no_grad()
    def _see(self, frames: list[Image.Image]) -> list[torch.Tensor]:
        network, (_, image_processor) = self._loaded
        # Split into 13 tiles, a frame takes 13 times as long to encode.
        given = image_processor([[frame] for frame in frames], do_image_splitting=False, return_tensors="pt")
        given = given.to(self._device)
        return list(network.get_image_features(given.pixel_values, given.pixel_attention_mask).pooler_output)

    def _dtype(self, config: Any) -> torch.dtype:
        # They were all trained in bfloat16, whatever their files hold.
        return precision(self._device, torch.bfloat16)

    def _network(self, options: dict[str, Any]) -> Any:
        from peft import LoraConfig, inject_adapter_in_model

        network = super()._network(options)
        inject_adapter_in_model(
            LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules=r".*text_model.*[qv]_proj"), network
        )
        for parameter in _adapter(network).values():
            # Small steps vanish in half precision.
            parameter.data = parameter.data.float()
        return network.eval()

    def _preparer(self, options: dict[str, Any]) -> Any:
        # SmolVLM2's own processor needs torchvision for videos. Its pictures are prepared as Idefics3's are.
        return (
            transformers.AutoTokenizer.from_pretrained(self._name, **options),
            transformers.Idefics3ImageProcessorPil.from_pretrained(self._name, **options),
        )


def _adapter(network: Any) -> dict[str, torch.nn.Parameter]:
    return {name: parameter for name, parameter in network.named_parameters() if "lora_" in name}


def _unknown(text: str) -> list[str]:
    """Its tokenizer takes any bytes, but it was trained on English."""
    return [omissions.UNKNOWN_LETTERS] if _NOT_LATIN.search(text) else []
