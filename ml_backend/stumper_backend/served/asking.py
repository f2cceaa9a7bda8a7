"""Calls to a served model, of which only so many are in flight."""

import base64
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from io import BytesIO

from PIL import Image

from stumper._core.chat.client import Chat
from stumper._core.chat.replies import NoAnswer, Reply
from stumper._core.chat.settings import ServedModel
from stumper_backend.answers import Answer, Answerer, ImageSource

# Hosted services refuse larger images. Base64 makes this 5 MB.
_MOST_BYTES, _LONGEST_SIDE = 3_700_000, 4096
# When nobody waits for the answer.
PATIENT_SECONDS = 600
NO_TURN = Reply(failure="too_slow", detail="the question's turn did not come in time")


@cache
def _chat(settings: str) -> Chat:
    return Chat(ServedModel.model_validate_json(settings))


def chat_with(model: ServedModel) -> Chat:
    """The same one each time, since it remembers what the server has refused."""
    return _chat(model.model_dump_json(exclude={"price"}))


@cache
def _threads(base_url: str, name: str, calls_at_once: int) -> ThreadPoolExecutor:
    """Each model has its own, so a slow one holds up no other."""
    return ThreadPoolExecutor(calls_at_once)


def threads_of(model: ServedModel) -> ThreadPoolExecutor:
    return _threads(model.base_url, model.model, model.calls_at_once)


def call(
    model: ServedModel, picture: ImageSource | None, question: str, seconds: float, sampled: bool = False
) -> Future[Reply]:
    """It waits up to `seconds` for its turn, and then has as long again.

    With one time for both, every call in a long queue would be paid for and none would end in time.
    """
    start_by = time.monotonic() + seconds

    def in_turn() -> Reply:
        if time.monotonic() > start_by:
            return NO_TURN
        image_url = data_url(picture.open()) if picture else None
        return chat_with(model).ask(model.prompt_for(question), image_url, seconds, sampled)

    return threads_of(model).submit(in_turn)


def answerer(model: ServedModel) -> Answerer:
    def answer(picture: ImageSource, question: str) -> Answer:
        reply = chat_with(model).ask(model.prompt_for(question), data_url(picture.open()), PATIENT_SECONDS)
        if reply.failure:
            raise NoAnswer(reply)
        return Answer(reply.answer)

    threads = threads_of(model)
    return Answerer(
        model.version,
        lambda picture, question: threads.submit(answer, picture, question),
        model.calls_at_once,
    )


def data_url(image: Image.Image) -> str:
    """Ollama takes an image in no other form."""
    side = min(max(image.size), _LONGEST_SIDE)
    while True:
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        image.save(file := BytesIO(), "JPEG", quality=95, subsampling=0)
        if file.tell() <= _MOST_BYTES:
            return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        side = side * 4 // 5
