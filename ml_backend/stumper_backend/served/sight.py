"""Proves that a served model sees images. One that only guesses would be stumped by every question."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from PIL import Image, ImageDraw

from stumper._core.chat.client import Chat, Part, image_part
from stumper._core.chat.replies import DECLINED, Reply
from stumper._core.chat.settings import ServedModel
from stumper._core.errors import InputError
from stumper_backend.served.asking import chat_with, data_url

_COLOURS = ("red", "green", "blue")
_QUESTION = "What color is the circle? Answer with one word."
# A server may load the model at the first call.
_SECONDS = 120
# A note in the image's place takes fewer.
_FEWEST_IMAGE_TOKENS = 30


def prove(model: ServedModel, needs_sight: bool = True) -> None:
    prove_through(chat_with(model), needs_sight)


def prove_through(chat: Chat, needs_sight: bool) -> None:
    if cause := _fault(chat) if needs_sight else _ask(chat, None).detail:
        raise unusable(chat.model, cause)


def unusable(model: ServedModel, cause: str) -> InputError:
    return InputError(f"the model {model.model} at {model.base_url} cannot be used: {cause}")


def circles(count: int) -> list[Part]:
    return [image_part(_circle("red"))] * count


def takes_images(chat: Chat, count: int) -> bool:
    """Some servers refuse more than a few, and some drop them in silence."""
    fewer, all_of_them = (trial(chat, circles(number), _QUESTION) for number in (count - 1, count))
    if all_of_them.failure and all_of_them.failure not in DECLINED:
        return False
    if fewer.input_tokens is None or all_of_them.input_tokens is None:
        return True
    return all_of_them.input_tokens - fewer.input_tokens >= _FEWEST_IMAGE_TOKENS


def trial(chat: Chat, parts: Sequence[Part], text: str, top_logprobs: int = 0) -> Reply:
    """The server may refuse it in any way. A failure that says nothing of what it can do is raised."""
    reply = chat.say(parts, text, _SECONDS, top_logprobs)
    if reply.failure in ("busy", "unreachable", "too_slow", "quota"):
        raise unusable(chat.model, reply.detail)
    return reply


def _fault(chat: Chat) -> str:
    first = _ask(chat, _COLOURS[0])
    if first.failure and first.failure not in (*DECLINED, "rejected", "server", "address"):
        return first.detail
    seeing = [first]
    if not first.failure:
        with ThreadPoolExecutor(chat.model.calls_at_once) as threads:
            seeing += threads.map(lambda colour: _ask(chat, colour), _COLOURS[1:])
        named = [set(re.findall(r"\w+", reply.answer)).intersection(_COLOURS) for reply in seeing]
        if named == [{colour} for colour in _COLOURS]:
            return ""
    failed = next((reply for reply in seeing if reply.failure), None)
    if failed and failed.failure not in ("refused", "rejected", "server", "address"):
        return failed.detail
    blind = _ask(chat, None)
    if blind.failure and blind.failure not in DECLINED:
        return blind.detail
    if failed:
        return f"it answers text but not an image, so it seems to be text-only: {failed.detail}"
    if _reads_images(seeing, blind):
        return ""
    return "it answers without seeing the image, so it is text-only or its server drops images"


def _reads_images(seeing: list[Reply], blind: Reply) -> bool:
    """For a model that is bad at colours. Read as text, the files would differ in their tokens."""
    tokens, *others = {reply.input_tokens or 0 for reply in seeing}
    return not others and tokens - (blind.input_tokens or tokens) >= _FEWEST_IMAGE_TOKENS


def _ask(chat: Chat, colour: str | None) -> Reply:
    return chat.ask(_QUESTION, _circle(colour) if colour else None, _SECONDS)


def _circle(colour: str) -> str:
    image = Image.new("RGB", (448, 448), "white")
    ImageDraw.Draw(image).ellipse((48, 48, 400, 400), colour)
    return data_url(image)
