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
from stumper._core.chat.replies import DECLINED, NoAnswer, Reply
from stumper._core.chat.settings import USUAL_PROMPT, ServedModel
from stumper._core.chat.usage import Meter
from stumper._core.chat.wording import without_reasoning
from stumper._core.errors import InputError
from stumper._core.models import require_extra, runs_local_models
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.media.strip import film_strip
from stumper._kinds.clips.rules import choosing, passages
from stumper._kinds.clips.rules.masks import Mask, name_of
from stumper_backend.choice import hearing
from stumper_backend.choice.interface import DECLINED_UNDER, OMITTED, ChoiceModel, Encoded, Notes
from stumper_backend.choice.question import AUDIO_RATE, Question
from stumper_backend.served import sight
from stumper_backend.served.asking import PATIENT_SECONDS, data_url, threads_of
from stumper_backend.served.long_prompts import LongPrompts

if TYPE_CHECKING:
    from stumper_backend.choice.encoders import Listener

_INSTRUCTION = "Answer with the letter of the best option, and nothing else. If you cannot tell, guess."
# Some servers give no more than five.
_TOP_LOGPROBS = (20, 5)
_TITLES = {"text": "The video's subtitles", "audio": "A transcript of the video's sound"}
_RETRIEVED = "only the passages nearest to the question were sent"
_TRANSCRIBED = "the sound is longer than the model was shown to hear, so it got a transcript"
_ONLY_THE_START = "only its first {} seconds were sent, since a transcript needs the models extra"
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

    def __init__(self, model: ServedModel, recipe: Recipe, device_name: str, meter: Meter | None) -> None:
        self._chat, self._recipe, self._device_name = Chat(model, meter), recipe, device_name
        self._long_prompts, self._transcribing = LongPrompts(self._chat), threading.Lock()
        frames, listens = recipe.frames if "image" in recipe.modalities else 0, "audio" in recipe.modalities
        sight.prove_through(self._chat, needs_sight=bool(frames))
        self._top_logprobs, self._served_name = self._try_choosing()
        self._takes_frames = frames <= 1 or sight.takes_images(self._chat, frames)
        images = frames if self._takes_frames else 1
        self._seconds_heard = hearing.seconds_heard(self._chat, images) if listens else 0
        self._is_deaf = listens and not self._seconds_heard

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
        if not self._top_logprobs:
            said.append(
                "The model's server gives no log-probabilities, so an option's probability is its share of "
                "the model's choices, over as many orders as there are options."
            )
        return said

    @property
    def method(self) -> str:
        found = self._served_name, self._takes_frames, self._seconds_heard, self._top_logprobs
        return str((self._chat.model.base_url, *found, self._recipe.encoders.audio, runs_local_models()))

    def encode(self, question: Question) -> Notes:
        if question.audio is None or len(question.audio) <= self._seconds_heard * AUDIO_RATE:
            return {}
        if not (self._is_deaf or runs_local_models()):
            return {OMITTED: {"audio": _ONLY_THE_START.format(self._seconds_heard)}}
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
            scored = [shares.result() for shares in scoring]
        except Exception:
            # Those in flight are paid for, and must be counted.
            wait([shares for shares in scoring if not shares.cancel()])
            raise
        declined = [name_of(mask) for mask, (_, share) in zip(masks, scored, strict=True) if share >= 0.5]
        encoded.notes[DECLINED_UNDER] = declined
        return [shares for shares, _ in scored]

    def in_every_order(self, question: Question, in_one_order: list[float]) -> list[float]:
        # Votes have been through them already.
        return (
            self._shares(question, _Shown({}, {}), {}, every_order=True)[0]
            if self._top_logprobs
            else in_one_order
        )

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
            shown.parts["audio"] = [hearing.sound_part(question.audio[: self._seconds_heard * AUDIO_RATE])]
        return shown

    def _shares(
        self, question: Question, shown: _Shown, omitted: dict[str, str], every_order: bool = False
    ) -> tuple[list[float], float]:
        """Also gives the share of its calls in which it chose no option.

        All masks take the same orders, so that a liking for one place is no difference between them.
        """
        declined = 0
        count, orders, by_order = len(question.options), choosing.orders(question.text, question.options), []
        for order in orders:
            options = [question.options[index] for index in order]
            reply = self._ask(question, options, shown, omitted)
            if (place := choosing.chosen(without_reasoning(reply.text), options)) is None:
                omitted["question"], declined = _DECLINED, declined + 1
                by_order.append([1 / count] * count)
            elif shares := choosing.shares_of(reply.tokens, place, count):
                by_order.append(shares)
                if not every_order:
                    break
            else:
                by_order.append([float(other == place) for other in range(count)])
        return choosing.mean_over(by_order, orders[: len(by_order)]), declined / len(by_order)

    def _ask(self, question: Question, options: list[str], shown: _Shown, omitted: dict[str, str]) -> Reply:
        query, parts = " ".join([question.text, *question.options]), [*chain(*shown.parts.values())]
        limit = self._long_prompts.limit(parts)
        while True:
            texts = {name: passages.nearest(text, query, limit) for name, text in shown.texts.items()}
            prompt = self._prompt(choosing.listed(question.text, options), shown._replace(texts=texts))
            reply = self._chat.say(parts, prompt, PATIENT_SECONDS, self._top_logprobs)
            lower = self._long_prompts.below(max(map(len, texts.values()), default=0))
            is_refused = reply.failure in ("rejected", "server")
            if not lower or not (is_refused or self._long_prompts.was_cut(parts, prompt, reply)):
                break
            limit = lower
        # One that was cut off might have chosen, and must not be kept as a guess.
        if reply.failure and (reply.failure == "cut_off" or reply.failure not in DECLINED):
            raise NoAnswer(reply)
        self._long_prompts.lower(parts, limit)
        for name in texts:
            if texts[name] != shown.texts[name] and _RETRIEVED not in omitted.get(name, ""):
                omitted[name] = "; ".join(filter(None, [omitted.get(name), _RETRIEVED]))
        return reply

    def _prompt(self, listed: str, shown: _Shown) -> str:
        said = ["The images are frames of a video, in order."] if "image" in shown.parts else []
        if "audio" in shown.parts:
            said.append("The sound is that of the video.")
        said += [f"{_TITLES[name]}:\n{text}" for name, text in shown.texts.items()]
        model = self._chat.model
        asked = f"{listed}\n{_INSTRUCTION}" if model.prompt == USUAL_PROMPT else model.prompt_for(listed)
        return "\n\n".join([*said, asked])

    def _try_choosing(self) -> tuple[int, str]:
        """Gives how many log-probabilities to ask for, and the name that the server has for the model."""
        options = ["seven", "green"]
        prompt = self._prompt(choosing.listed("Which of these is a colour?", options), _Shown({}, {}))
        for count in (*_TOP_LOGPROBS, 0):
            if (reply := sight.trial(self._chat, [], prompt, count)).failure in (None, *DECLINED):
                break
        if reply.failure == "cut_off" or choosing.chosen(without_reasoning(reply.text), options) is None:
            cause = reply.detail or f"it does not answer with a letter, but with {reply.text!r:.80}"
            raise sight.unusable(self._chat.model, cause)
        return count if any(len(token.top_logprobs) > 1 for token in reply.tokens) else 0, reply.served_name

    @cached_property
    def _listener(self) -> "Listener":
        try:
            require_extra("models", "torch", "transformers")
        except InputError as error:
            raise InputError(
                "the model cannot hear this sound, so it needs a transcript. Leave audio out of the "
                f"modalities, or else {error}"
            ) from None
        from stumper_backend.choice.encoders import Listener
        from stumper_backend.models.device import choose_device

        return Listener(self._recipe.encoders.audio, choose_device(self._device_name), self._recipe.language)
