"""Flan-T5, which tells how likely each option is as the answer after a passage."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from stumper_backend.choice.encoders import omissions
from stumper_backend.choice.encoders.fitting import Wording, fitted, wording_of
from stumper_backend.choice.encoders.network import Network
from stumper_backend.choice.question import Question
from stumper_backend.models.device import precision

_MOST_TOKENS = 512
# Bounds the logits of one batch, at about 130 kB a token.
_OPTION_TOKENS_AT_ONCE = 2048


class Reading(NamedTuple):
    # For each option, the log probability of its words as the answer: in all, and for each token.
    scores: list[list[float]]
    omitted: list[str]


class Reader(Network):
    _builder, _kinds = transformers.AutoModelForSeq2SeqLM, ("t5", "mt5")

    def read(self, passage: str, questions: Sequence[Question]) -> list[Reading]:
        tokenize = partial(self._loaded[1].encode, add_special_tokens=False)
        wordings, omitted = [], []
        for question in questions:
            wording = self._wording(question)
            query = " ".join([question.text, *question.options])
            kept = fitted(passage, query, tokenize, _MOST_TOKENS - len(wording.question))
            wordings.append(wording._replace(question=tokenize(kept) + wording.question))
            omitted.append([*([omissions.NEAREST] if kept != passage else []), *self._unknown(kept)])
        longest = max(sum(map(len, wording.options)) for wording in wordings)
        at_once = max(1, _OPTION_TOKENS_AT_ONCE // longest)
        batches = (wordings[at : at + at_once] for at in range(0, len(wordings), at_once))
        return list(map(Reading, (scores for batch in batches for scores in self._scores(batch)), omitted))

    def omitted(self, question: Question) -> list[str]:
        """Of the question and its options."""
        return self._wording(question).omitted + self._unknown(" ".join([question.text, *question.options]))

    def _wording(self, question: Question) -> Wording:
        encode = self._loaded[1].encode
        return wording_of(encode(f"Question: {question.text} Answer:"), list(map(encode, question.options)))

    def _unknown(self, text: str) -> list[str]:
        """Unknown signs, such as the notes around a song's words, are no loss."""
        tokenizer = self._loaded[1]
        letters = "".join(character if character.isalpha() else " " for character in text)
        return [omissions.UNKNOWN_LETTERS] if tokenizer.unk_token_id in tokenizer.encode(letters) else []

    @torch.no_grad()
    def _scores(self, batch: Sequence[Wording]) -> list[list[list[float]]]:
        network, start = self._loaded[0], self._loaded[0].config.decoder_start_token_id
        # A question's options stand in one row, so the decoder reads the passage once for them all. T5's
        # positions are relative, so an option that sees only itself is scored as if it stood alone.
        rows = [
            [
                (number, before, token)
                for number, option in enumerate(wording.options)
                for before, token in zip([start, *option], option, strict=False)
            ]
            for wording in batch
        ]
        owners, given, wanted = self._padded(rows, -1).unbind(-1)
        visible = (owners[:, :, None] == owners[:, None]).tril()
        bias = torch.zeros_like(visible, dtype=network.dtype).masked_fill(~visible, -torch.inf)
        prompts = self._padded([wording.question for wording in batch], -1)
        logits = network(
            input_ids=prompts.clamp(min=0),
            attention_mask=prompts >= 0,
            decoder_input_ids=given.clamp(min=0),
            decoder_attention_mask=bias[:, None],
            use_cache=False,
        ).logits
        chosen = logits.float().log_softmax(-1).gather(-1, wanted.clamp(min=0)[..., None])[..., 0].cpu()
        scores = []
        for row, wording in zip(chosen, batch, strict=True):
            lengths = list(map(len, wording.options))
            options = row[: sum(lengths)].split(lengths)
            scores.append([[float(option.sum()), float(option.mean())] for option in options])
        return scores

    def _padded(self, rows: Sequence[Sequence[object]], padding: int) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], True, padding).to(self._device)

    def _dtype(self, config: Any) -> torch.dtype:
        # T5 overflows in float16.
        dtype = precision(self._device, torch.bfloat16)
        return torch.float32 if dtype == torch.float16 else dtype

    def _preparer(self, options: dict[str, Any]) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._name, **options)
