"""Whisper, which turns speech of any length and language into English text."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from stumper._core.errors import InputError
from stumper_backend.choice.encoders import omissions
from stumper_backend.choice.encoders.network import Network
from stumper_backend.choice.question import AUDIO_RATE
from stumper_backend.models.turns import turn

Audio = NDArray[np.float32]
_ENGLISH = "en"
# Longer sound is taken in pieces, so that memory does not grow with it. Each ends in a pause.
_PIECE_SECONDS, _PAUSE_WITHIN_SECONDS = 300, 10
# The language is sought in this many windows of a piece, since a clip may begin with music.
_PROBES = 3
# Whisper names a language for music and noise too, but with less certainty.
_SURE = 0.3
_TOKENS_A_SECOND, _LOOP_TOKENS = 8, 32


class Heard(NamedTuple):
    text: str
    omitted: list[str]


class Listener(Network):
    _builder, _kinds = transformers.AutoModelForSpeechSeq2Seq, ("whisper",)

    def __init__(self, name: str, device: torch.device, language: str | None = None) -> None:
        super().__init__(name, device)
        self._language = language

    @cached_property
    def version(self) -> str:
        """Asked before any work, so a wrong language is refused at once."""
        version = super().version
        self._check_language()
        return version

    def listen(self, audio: Audio) -> Heard:
        # A served model's transcripts are made outside any other turn.
        with turn():
            heard: Heard = self._remembered([audio], _digest, lambda _: [self._listen(audio)], at_once=1)[0]
        return heard

    @cached_property
    def _languages(self) -> dict[str, int]:
        """The token of each, by its code. A model for English alone has none."""
        config: Any = self._named(
            lambda options: transformers.GenerationConfig.from_pretrained(self._name, **options)
        )
        tokens = config.lang_to_id if getattr(config, "is_multilingual", False) else {}
        return {name.strip("<|>"): token for name, token in tokens.items()}

    def _check_language(self) -> None:
        if self._language not in (None, *(known := sorted(self._languages) or [_ENGLISH])):
            raise InputError(
                f"{self._name} knows no language {self._language!r}; it knows {', '.join(known)}"
            )

    def _listen(self, audio: Audio) -> Heard:
        self._check_language()
        pieces = [self._transcribe(piece) for piece in _pieces(audio)]
        omitted = sorted({phrase for piece in pieces for phrase in piece.omitted})
        return Heard("\n".join(piece.text for piece in pieces), omitted)

    @torch.no_grad()
    def _transcribe(self, audio: Audio) -> Heard:
        network, processor = self._loaded
        is_long = len(audio) > processor.feature_extractor.n_samples
        untruncated = {"truncation": False, "padding": "longest"} if is_long else {}
        prepared = processor(
            audio, sampling_rate=AUDIO_RATE, return_tensors="pt", return_attention_mask=True, **untruncated
        ).to(self._device, network.dtype)
        # A single window is encoded once, for its language and for its words.
        encoded = {} if is_long else {"encoder_outputs": network.model.encoder(prepared.input_features)}
        language = self._language or self._detect(prepared.input_features, encoded)
        room = network.config.max_target_positions - 5
        # On music it may repeat itself until it is stopped, and few people speak faster than this.
        usual = min(220, 10 + _TOKENS_A_SECOND * len(audio) // AUDIO_RATE, room)
        tokens = [] if is_long else self._words(language, **prepared, **encoded, max_new_tokens=usual)
        if is_long or (len(tokens) >= usual and not _loops(tokens)):
            # With timestamps, it goes on from wherever its room ran out.
            tokens = self._words(language, **prepared, max_new_tokens=room, return_timestamps=True)
        flags = {omissions.TRANSLATED: language != _ENGLISH, omissions.LOOPING: _loops(tokens)}
        text = processor.tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Heard(text, [phrase for phrase, holds in flags.items() if holds])

    def _detect(self, features: torch.Tensor, encoded: dict[str, Any]) -> str:
        network, processor = self._loaded
        if not self._languages:
            return _ENGLISH
        size, start = processor.feature_extractor.nb_max_frames, network.config.decoder_start_token_id
        count = min(_PROBES, -(-features.shape[-1] // size))
        starts = np.linspace(0, features.shape[-1] - size, count, dtype=int)
        windows = encoded or {"input_features": torch.cat([features[..., at : at + size] for at in starts])}
        first = torch.full((count, 1), start, device=self._device)
        logits = network(**windows, decoder_input_ids=first, use_cache=False).logits[:, 0]
        shares = logits.float().softmax(-1)[:, list(self._languages.values())]
        best = int(shares.sum(0).argmax())
        return list(self._languages)[best] if shares[:, best].max() > _SURE else _ENGLISH

    def _words(self, language: str, **inputs: Any) -> list[int]:
        network, processor = self._loaded
        if self._languages:
            # The readers know English alone.
            inputs |= {"language": language, "task": "transcribe" if language == _ENGLISH else "translate"}
        # Whisper's own cure for a transcript that loops is to sample again. The seed makes it repeatable.
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            torch.manual_seed(0)
            tokens = network.generate(**inputs, temperature=(0.0, 0.2, 0.4), compression_ratio_threshold=1.35)
        # Timestamps and other marks come after the words in its vocabulary.
        return [token for token in tokens[0].tolist() if token < processor.tokenizer.eos_token_id]


def _digest(audio: Audio) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(audio).data).digest()


def _pieces(audio: Audio) -> Iterator[Audio]:
    size, within, tenth = _PIECE_SECONDS * AUDIO_RATE, _PAUSE_WITHIN_SECONDS * AUDIO_RATE, AUDIO_RATE // 10
    # The last piece may be longer, so that none is a mere scrap.
    while len(audio) > size + within:
        loudness = np.square(audio[size - within : size]).reshape(-1, tenth).sum(axis=1)
        end = size - within + int(loudness.argmin()) * tenth + tenth // 2
        yield audio[:end]
        audio = audio[end:]
    yield audio


def _loops(tokens: list[int]) -> bool:
    stretches = (tokens[at : at + _LOOP_TOKENS] for at in range(len(tokens) - _LOOP_TOKENS + 1))
    return any(len(set(stretch)) <= _LOOP_TOKENS // 4 for stretch in stretches)
