"""Has a chunk of a masked model's run done by a process that keeps the model loaded while chunks come."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from django.db import transaction

from stumper import ServerError
from stumper._core.home import Home
from stumper_plugin.background.registry import Work
from stumper_plugin.background.running import GiveUp, GiveWay
from stumper_plugin.clips.map_models import Run
from stumper_plugin.modality.extend import chunks, runs, served_runner
from stumper_plugin.modality.models import Chunk
from stumper_plugin.models import Study
from stumper_plugin.work import jobs

_POLL_SECONDS = 1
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
        hint = ", as when memory runs out" if self._process.wait() < 0 else ""
        self._replies.put({"crashed": f"the model's process ended with {self._process.returncode}{hint}"})

    def wake(self) -> bool:
        """Whether it is still there, and now stays."""
        self._idle.cancel()
        if self._idle.is_alive():
            self._idle.join()
        return self._process.poll() is None

    def ask(self, line: str) -> Iterator[dict[str, Any]]:
        """Yields what it says, and nothing each second that it is silent."""
        assert self._process.stdin is not None
        # If the process has ended, its last reply says how.
        with suppress(OSError, ValueError):
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()
        while True:
            try:
                yield self._replies.get(timeout=_POLL_SECONDS)
            except Empty:
                yield {}

    def rest(self) -> None:
        self._idle = threading.Timer(_IDLE_SECONDS, self.end)
        self._idle.daemon = True
        self._idle.start()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()


_resting: list[_Scorer] = []


class Chunks(Work[Chunk]):
    name = "chunks"
    model = Chunk
    runs_a_model = True
    has_own_status = True

    def run(self, chunk: Chunk) -> None:
        if not isinstance(chunk.run.recipe["model"], str):
            served_runner.carry_out(chunk)
            return
        scorer = kept if _resting and (kept := _resting.pop()).wake() else _Scorer()
        try:
            _carry_out(chunk, scorer)
        except BaseException:
            scorer.end()
            raise
        scorer.rest()
        _resting.append(scorer)

    @transaction.atomic
    def give_up(self, chunk: Chunk, cause: str) -> None:
        chunk.run.study.lock()
        chunk.finish(failure=cause)
        runs.stop(chunk.run.study, cause, failed=True)

    def failures(self, study: Study) -> list[str]:
        run = runs.latest(study)
        return [f"The model's run has stopped: {run.stopped}."] if run and run.failed else []

    def retry(self, study: Study) -> None:
        if self.failures(study):
            runs.start(study, afresh=False)

    def leftovers(self, home: Home) -> list[Path]:
        """The folders of runs that others have replaced."""
        folders = list(home.run("").glob("*"))
        kept = set(map(str, Run.objects.values_list("uid", flat=True)))
        return [folder for folder in folders if folder.name not in kept]


def _carry_out(chunk: Chunk, scorer: _Scorer) -> None:
    plan, progress, polled_at = chunks.plan(chunk), 0, 0.0
    for reply in scorer.ask(plan.model_dump_json()):
        progress = reply.get("done", progress)
        if "result" in reply:
            chunks.store(chunk, plan, **reply["result"])
            return
        if "refused" in reply:
            raise GiveUp(reply["refused"])
        if "crashed" in reply:
            raise ServerError(reply["crashed"] + chunks.blame(plan, progress))
        if time.monotonic() - polled_at >= _POLL_SECONDS:
            chunk.change(progress=progress)
            polled_at = time.monotonic()
            if chunk.step == "fit" and progress > chunk.progress:
                chunk.note_headway()
            if chunk.step == "fit" and jobs.is_a_crowd_waiting():
                raise GiveWay
