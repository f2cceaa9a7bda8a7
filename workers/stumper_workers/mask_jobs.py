"""Has a chunk of a masked model's run done by a process that keeps the model loaded while chunks come."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from stumper_plugin.modality.extend import chunks
from stumper_plugin.modality.models import Chunk
from stumper_plugin.work import jobs

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 1
# Without a chunk for this long, it gives its memory back.
_IDLE_SECONDS = 10


class _Scorer:
    def __init__(self) -> None:
        command = [sys.executable, "-m", "stumper_backend.choice"]
        # Threads that spin while they wait are many times slower when other work takes a core.
        variables = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ}
        self._process = subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._replies = SimpleQueue[dict[str, Any]]()
        self._idle = threading.Timer(0, self.end)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(BrokenPipeError), self._process as process:
            for line in process.stdout or ():
                self._replies.put(json.loads(line))
        killed = ", as when memory runs out" * (self._process.wait() < 0)
        self._replies.put({"crashed": f"the model's process ended with {self._process.returncode}{killed}"})

    def wake(self) -> bool:
        """Whether it is still there, and now stays."""
        self._idle.cancel()
        if self._idle.is_alive():
            self._idle.join()
        return self._process.poll() is None

    def ask(self, line: str) -> Iterator[dict[str, Any]]:
        """Yields what it says, and nothing each second that it is silent."""
        threading.Thread(target=self._send, args=[line], daemon=True).start()
        while True:
            try:
                yield self._replies.get(timeout=_BEAT_SECONDS)
            except Empty:
                yield {}

    def _send(self, line: str) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()

    def rest(self) -> None:
        self._idle = threading.Timer(_IDLE_SECONDS, self.end)
        self._idle.daemon = True
        self._idle.start()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()


_resting: list[_Scorer] = []


def run(chunk_id: int) -> None:
    if (chunk := chunks.take(chunk_id)) is None:
        return
    scorer = kept if _resting and (kept := _resting.pop()).wake() else _Scorer()
    finished = False
    try:
        with suppress(jobs.Lost):
            finished = _carry_out(chunk, scorer)
    finally:
        if finished:
            scorer.rest()
            _resting.append(scorer)
        else:
            scorer.end()


def _carry_out(chunk: Chunk, scorer: _Scorer) -> bool:
    if chunk.tries > chunks.MOST_TRIES:
        chunks.fail(chunk, f"its worker died {chunks.MOST_TRIES} times on one chunk")
        return False
    plan, progress, beaten = chunks.plan(chunk), 0, 0.0
    for reply in scorer.ask(plan.model_dump_json()):
        progress = reply.get("done", progress)
        if "result" in reply:
            chunks.store(chunk, plan, **reply["result"])
            return True
        if "refused" in reply or ("crashed" in reply and chunk.tries == chunks.MOST_TRIES):
            chunks.fail(chunk, reply.get("refused") or reply["crashed"] + chunks.blame(plan, progress))
            break
        if "crashed" in reply or (chunk.step == "fit" and jobs.is_a_crowd_waiting()):
            logger.warning(
                "Chunk %s is put back: %s", chunk.pk, reply.get("crashed", "a round needs the worker")
            )
            chunks.put_back(chunk, counts="crashed" in reply)
            break
        if time.monotonic() - beaten >= _BEAT_SECONDS:
            chunks.beat(chunk, progress)
            beaten = time.monotonic()
    return False
