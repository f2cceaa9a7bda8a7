"""A chat API on loopback that says what a test tells it to. It is no model, but it does see colours."""

import base64
import json
import threading
import wave
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

KEY = "sk-Stand-In-0123456789abcdef"
# The addresses of those that are running.
STAND_INS = set()


class Sent(NamedTuple):
    """A response. A body that is a function writes itself."""

    status: int
    body: object
    headers: dict = {}


def completion(content, finish="stop", served="served-1", usage=(100, 10), **message):
    body = {
        "model": served,
        "choices": [{"message": {"content": content, **message}, "finish_reason": finish}],
    }
    tokens = dict(zip(("prompt_tokens", "completion_tokens"), usage, strict=True)) if usage else None
    return Sent(200, body | {"usage": tokens})


def error(status, message, headers=None, **fields):
    return Sent(status, {"error": {"message": message, **fields}}, headers or {})


class Request(NamedTuple):
    body: dict
    headers: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def _parts(self):
        content = self.body["messages"][0]["content"]
        return (
            {"text": content}
            if isinstance(content, str)
            else {part["type"]: part[part["type"]] for part in content}
        )

    @property
    def text(self):
        return self._parts["text"]

    @property
    def question(self):
        return self.text.partition("\n")[0]

    @property
    def image(self):
        if url := self._parts.get("image_url", {}).get("url"):
            return Image.open(BytesIO(base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))))
        return None

    @property
    def images(self):
        content = self.body["messages"][0]["content"]
        return 0 if isinstance(content, str) else sum(part["type"] == "image_url" for part in content)

    @property
    def sound(self):
        """The samples of its WAV file."""
        if given := self._parts.get("input_audio"):
            with wave.open(BytesIO(base64.b64decode(given["data"]))) as file:
                assert (given["format"], file.getframerate(), file.getnchannels()) == ("wav", 16000, 1)
                return np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return None

    @property
    def is_proof(self):
        return self.text.startswith(("What color is the circle?", "Which of these is a colour?")) or (
            "Listen, and answer" in self.text
        )


def name_the_colour(request):
    if request.image is None:
        return "I don't know."
    pixel = request.image.getpixel((request.image.width // 2, request.image.height // 2))
    return ("Red.", "Green.", "Blue.")[pixel.index(max(pixel))]


class StandIn(ThreadingHTTPServer):
    """`says` and `proves` take a request, and give a text or a `Sent`."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/v1"
        self.says, self.proves = lambda request: "A dog.", name_the_colour
        self.requests, self.in_flight, self.most_in_flight = [], Counter(), Counter()
        self.lock, self.ended = threading.Lock(), threading.Event()

    def __enter__(self):
        STAND_INS.add(self.address)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.ended.set()
        self.shutdown()
        self.server_close()

    def model(self, name="alpha", **settings):
        return {"model": name, "base_url": self.url, **settings}

    def in_turn(self, *responses):
        """The last is repeated."""
        left = list(responses)
        self.says = lambda request: left.pop(0) if left[1:] else left[0]

    @property
    def asked(self):
        return [request for request in self.requests if not request.is_proof]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(json.loads(body), {name.lower(): value for name, value in self.headers.items()})
        with server.lock:
            server.requests.append(request)
            server.in_flight[request.model] += 1
            server.most_in_flight |= server.in_flight
        try:
            if self.path != "/v1/chat/completions":
                sent = Sent(404, {"detail": "Not Found"})
            else:
                sent = (server.proves if request.is_proof else server.says)(request)
        finally:
            with server.lock:
                server.in_flight[request.model] -= 1
        with suppress(ConnectionError):
            self._send(sent if isinstance(sent, Sent) else completion(sent))

    def _send(self, sent):
        self.send_response(sent.status)
        for name, value in {"Content-Type": "application/json", **sent.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if callable(sent.body):
            sent.body(self.wfile)
        else:
            self.wfile.write(sent.body if isinstance(sent.body, bytes) else json.dumps(sent.body).encode())

    def log_message(self, *arguments):
        pass


# Each with the failure that it must be taken for. They follow each server's own docs and bug reports.
TRAPS = {
    "refusal field": (completion(None, refusal="I can't help with that."), "refused"),
    "content filter": (completion("A do", finish="content_filter"), "refused"),
    "policy code": (error(400, "Your input was flagged.", code="content_policy_violation"), "refused"),
    "refusal in prose": (
        completion("I\u2019m sorry, but I can\u2019t identify people.", refusal=""),
        "refused",
    ),
    "refusal after reasoning": (completion("<think>A face.</think>I cannot assist with that."), "refused"),
    "cut off": (completion("The dog on the", finish="length"), "cut_off"),
    "cut off in silence": (completion("The dog on the", usage=(100, 2048)), "cut_off"),
    "thinking used the limit": (Sent(200, {"choices": [{"finish_reason": "length"}]}), "cut_off"),
    "empty": (completion(" \n"), "empty"),
    "no choice": (Sent(200, {"choices": []}), "empty"),
    "only reasoning": (completion(None, reasoning="It is a dog."), "empty"),
    "only reasoning_content": (completion("", reasoning_content="It is a dog."), "empty"),
    "only think tags": (completion("<think>It is a dog.</think>"), "empty"),
    "open think tag": (completion("<think>It is a"), "empty"),
    "an essay": (completion("There is much to say about dogs. " * 20), "rambling"),
    "spent quota": (error(429, "You exceeded your current quota.", code="insufficient_quota"), "quota"),
    "spent credit": (error(400, "Your credit balance is too low."), "quota"),
    "full queue": (Sent(503, {"error": "server busy, please try again"}, {"Retry-After": "900"}), "busy"),
    "error in a list": (Sent(400, [{"error": {"message": 'Unknown name "top_k"'}}]), "rejected"),
    "error with 200": (error(200, "Provider returned error", {}), "server"),
    "filter out of order": (error(500, "The moderation service has failed"), "server"),
    "a filter's parameter": (error(400, 'Unknown name "safety_settings"'), "rejected"),
    "aborted": (completion("A do", finish="abort"), "server"),
    "repeats the key": (error(401, f"Incorrect API key provided: {KEY[:14]}***"), "key"),
    "crash with the key": (Sent(500, {"detail": f"Bearer {KEY} failed"}), "server"),
    "a web page": (Sent(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}), "address"),
}
