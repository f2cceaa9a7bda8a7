"""A model behind a chat API as the masked model. It gets frames, subtitles and, if it hears, real sound."""

import threading
from collections.abc import Sequence
from concurrent.futures import wait
from functools import cached_property
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image

from stumper._core.chat.client import Chat, Part, image_part
from stumper._core.chat.replies import DECLINED, NoAnswer, Reply, Usage
from stumper._core.chat.settings import USUAL_PROMPT, ServedModel
from stumper._core.chat.wording import without_reasoning
from stumper._core.errors import InputError
from stumper._core.models import require_extra
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.media.strip import film_strip
from stumper._kinds.clips.rules import choosing, passages
from stumper._kinds.clips.rules.masks import Mask
from stumper_backend.choice.interface import OMITTED, ChoiceModel, Encoded, Notes
from stumper_backend.choice.question import AUDIO_RATE, Question
from stumper_backend.served import hearing, sight
from stumper_backend.served.asking import PATIENT_SECONDS, data_url, threads_of

if TYPE_CHECKING:
    from stumper_backend.choice.listener import Listener

_INSTRUCTION = "Answer with the letter of the best option, and nothing else. If you cannot tell, guess."
# Of subtitles, and of a transcript. The first holds an hour's speech, and the others are for small servers.
_MOST_CHARACTERS = (80_000, 16_000, 4_000, 1_000)
# No tokenizer takes this many, so a server that counts fewer tokens has cut the prompt.
_CHARACTERS_A_TOKEN = 8
_TITLES = {"text": "The video's subtitles", "audio": "A transcript of the video's sound"}
_RETRIEVED = "only the passages nearest to the question were sent"
_TRANSCRIBED = "the sound is longer than the model was shown to hear, so it got a transcript"
_DECLINED = "it chose no option in some call, which counts as a guess"


class _Shown(NamedTuple):
    """By modality."""

    parts: dict[str, list[Part]]
    texts: dict[str, str]

    def only(self, mask: Mask) -> "_Shown":
        return _Shown(
            {name: parts for name, parts in self.parts.items() if name in mask},
            {name: text for name, text in self.texts.items() if name in mask},
        )


class ServedChoice(ChoiceModel):
    """Threads may share it."""

    # It goes through the orders itself.
    order_matters = False

    def __init__(self, model: ServedModel, recipe: Recipe, device_name: str) -> None:
        self._device_name = device_name
        self._chat, self._recipe, self._transcribing = Chat(model), recipe, threading.Lock()
        sees, listens = "image" in recipe.modalities, "audio" in recipe.modalities
        sight.prove_through(self._chat, needs_sight=sees)
        self._takes_frames = not sees or recipe.frames == 1 or sight.takes_several_images(self._chat)
        self._seconds_heard = hearing.seconds_heard(self._chat) if listens else 0
        self._is_deaf = listens and not self._seconds_heard
        self._has_logprobs = self._gives_logprobs()

    @cached_property
    def version(self) -> str:
        version = self._chat.model.version
        return f"{version}, with transcripts by {self._listener.version}" if self._is_deaf else version

    @property
    def remarks(self) -> list[str]:
        said = []
        if self._is_deaf:
            said.append(
                "The model did not show that it hears, so it got a transcript in place of the sound. "
                "That loses voices, music and all other sounds."
            )
        if not self._takes_frames:
            said.append(
                "The model's server takes one image, so it got the frames side by side in one picture."
            )
        if not self._has_logprobs:
            said.append(
                "The model's server gives no log-probabilities, so an option's probability is its share of "
                "the model's choices, over as many orders as there are options."
            )
        return said

    def take_usage(self) -> Usage:
        return self._chat.take_usage()

    def encode(self, question: Question) -> Notes:
        if question.audio is None or len(question.audio) <= self._seconds_heard * AUDIO_RATE:
            return {}
        with self._transcribing:
            heard = self._listener.listen(question.audio)
        causes = heard.omitted if self._is_deaf else [_TRANSCRIBED, *heard.omitted]
        return {"transcript": heard.text, OMITTED: {"audio": "; ".join(causes)} if causes else {}}

    def score(self, encoded: Encoded, masks: Sequence[Mask], weights: Path | None) -> list[list[float]]:
        """What the server would not take is known only now, and is added to the notes."""
        question, omitted = encoded.question(), encoded.notes.setdefault(OMITTED, {})
        shown, threads = self._shown(question, encoded.notes), threads_of(self._chat.model)
        scoring = [threads.submit(self._shares, question, shown.only(mask), omitted) for mask in masks]
        try:
            return [shares.result() for shares in scoring]
        except Exception:
            # Those in flight are paid for, and must be counted.
            wait([shares for shares in scoring if not shares.cancel()])
            raise

    def _shown(self, question: Question, notes: Notes) -> _Shown:
        shown = _Shown({}, {})
        if frames := question.frames:
            if len(frames) > 1 and not self._takes_frames:
                frames = [Image.open(BytesIO(film_strip(frames)))]
            shown.parts["image"] = [image_part(data_url(frame.copy())) for frame in frames]
        if question.subtitles is not None:
            shown.texts["text"] = question.subtitles
        if "transcript" in notes:
            shown.texts["audio"] = notes["transcript"] or "(Nobody speaks.)"
        elif question.audio is not None:
            shown.parts["audio"] = [hearing.sound_part(question.audio)]
        return shown

    def _shares(self, question: Question, shown: _Shown, omitted: dict[str, str]) -> list[float]:
        count, orders, by_order = len(question.options), choosing.orders(question.text, question.options), []
        limits = list(_MOST_CHARACTERS)
        for order in orders:
            options = [question.options[index] for index in order]
            reply = self._ask(question, options, shown, limits, omitted)
            place = (
                None
                if reply.failure == "cut_off"
                else choosing.chosen(without_reasoning(reply.text), options)
            )
            if place is None:
                omitted["question"] = _DECLINED
                by_order.append([1 / count] * count)
            elif shares := choosing.shares_of(reply.tokens, place, count):
                by_order.append(shares)
                # The question alone costs little, and is always asked in every order.
                if shown.parts or shown.texts:
                    break
            else:
                by_order.append([float(other == place) for other in range(count)])
        return choosing.mean_over(by_order, orders[: len(by_order)])

    def _ask(
        self,
        question: Question,
        options: list[str],
        shown: _Shown,
        limits: list[int],
        omitted: dict[str, str],
    ) -> Reply:
        """Takes from `limits` those that are too much for the server."""
        query, parts = " ".join([question.text, *question.options]), [*chain(*shown.parts.values())]
        while True:
            texts = {name: passages.nearest(text, query, limits[0]) for name, text in shown.texts.items()}
            for name in texts:
                if texts[name] != shown.texts[name] and _RETRIEVED not in omitted.get(name, ""):
                    omitted[name] = "; ".join(filter(None, [omitted.get(name), _RETRIEVED]))
            prompt = self._prompt(choosing.listed(question.text, options), shown._replace(texts=texts))
            reply = self._chat.say(parts, prompt, PATIENT_SECONDS, self._has_logprobs)
            longest = max(map(len, texts.values()), default=0)
            smaller = [limit for limit in limits if limit < longest]
            was_cut = (reply.input_tokens or len(prompt)) * _CHARACTERS_A_TOKEN < len(prompt)
            if smaller and (was_cut or reply.failure in ("rejected", "server")):
                limits[:] = smaller
            elif reply.failure and reply.failure not in DECLINED:
                raise NoAnswer(reply)
            else:
                return reply

    def _prompt(self, listed: str, shown: _Shown) -> str:
        said = ["The images are frames of a video, in order."] if "image" in shown.parts else []
        if "audio" in shown.parts:
            said.append("The sound is that of the video.")
        said += [f"{_TITLES[name]}:\n{text}" for name, text in shown.texts.items()]
        model = self._chat.model
        asked = f"{listed}\n{_INSTRUCTION}" if model.prompt == USUAL_PROMPT else model.prompt_for(listed)
        return "\n\n".join([*said, asked])

    def _gives_logprobs(self) -> bool:
        """A server may also refuse any request that asks for them."""
        listed = choosing.listed("Which of these is a colour?", ["seven", "green"])
        reply = self._chat.say([], self._prompt(listed, _Shown({}, {})), PATIENT_SECONDS, with_logprobs=True)
        return any(len(token.top_logprobs) > 1 for token in reply.tokens)

    @cached_property
    def _listener(self) -> "Listener":
        try:
            require_extra("models", "torch", "transformers")
        except InputError as error:
            raise InputError(
                "the model cannot hear this sound, so it needs a transcript. Leave audio out of the "
                f"modalities, or else {error}"
            ) from None
        from stumper_backend.choice.listener import Listener
        from stumper_backend.models.device import choose_device

        return Listener(self._recipe.encoders.audio, choose_device(self._device_name), self._recipe.language)
