"""Proves that a served model sees images. One that only guesses would be stumped by every question."""

import re
from concurrent.futures import ThreadPoolExecutor

from PIL import Image, ImageDraw

from stumper._core.chat.client import Chat, image_part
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


def takes_several_images(chat: Chat) -> bool:
    """Some servers refuse a second image, and some drop it in silence."""
    one, two = (chat.say([image_part(_circle("red"))] * count, _QUESTION, _SECONDS) for count in (1, 2))
    if two.failure and two.failure not in DECLINED:
        if two.failure not in ("rejected", "server"):
            raise unusable(chat.model, two.detail)
        return False
    if one.input_tokens is None or two.input_tokens is None:
        return True
    return two.input_tokens - one.input_tokens >= _FEWEST_IMAGE_TOKENS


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
