"""Counts the requests to a served model."""

import math
import threading

from pydantic import BaseModel

from stumper._core.chat.replies import Reply


class Usage(BaseModel):
    """Requests to a served model. Each retry is one."""

    calls: int = 0
    failed: int = 0
    # Answers that came with no count of their tokens.
    unmetered: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def of(cls, reply: Reply) -> "Usage":
        return cls(
            calls=1,
            failed=int(reply.failure is not None),
            unmetered=int(not reply.failure and reply.input_tokens is None),
            input_tokens=reply.input_tokens or 0,
            output_tokens=reply.output_tokens or 0,
        )

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Meter:
    """Threads may share it."""

    def __init__(self, most_calls: float = math.inf) -> None:
        self._left, self._usage, self._lock = most_calls, Usage(), threading.Lock()

    def admits_a_call(self) -> bool:
        with self._lock:
            self._left -= 1
            return self._left >= 0

    def add(self, reply: Reply) -> None:
        with self._lock:
            self._usage += Usage.of(reply)

    def take(self) -> Usage:
        """The requests since it was last taken."""
        with self._lock:
            usage, self._usage = self._usage, Usage()
        return usage
