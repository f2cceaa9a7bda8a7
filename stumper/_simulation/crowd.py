"""Simulated annotators at work, all at once."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from stumper._errors import ServerError
from stumper._simulation.browser import Browser, Refusal, Task
from stumper._simulation.script import Line, Script

if TYPE_CHECKING:
    from stumper._sdk.study import Study

_ASKS_OF_A_SLOW_MODEL = 10
_WAIT_FOR_WORKERS_SECONDS = 120


class Crowd:
    def __init__(self, study: "Study", script: Script, roles: Sequence[str | None]) -> None:
        self._study, self._script = study, script
        self._stop = threading.Event()
        self._done: list[str] = []
        self._unanswered: list[int] = []
        self._browsers: list[Browser] = []
        for role in roles:
            self.recruit(role)

    def recruit(self, role: str | None) -> None:
        # The same names each time, so that a second run takes up the tasks that the first one held.
        name = f"simulated-{len(self._browsers) + 1}"
        [invited] = self._study._invite(names=[name], role=role, renew=True, simulated=True)
        self._browsers.append(Browser(invited["link"]))

    def finish(
        self, progress: Callable[[int, int], None] | None, watch: Callable[[dict[str, Any]], None]
    ) -> dict[str, Any]:
        """Works round after round, until what is left needs other people, more images or a manager."""
        while True:
            status = self._settled_status(watch)
            if not self.work(progress):
                break
        return {
            "annotators": len(self._browsers),
            "tasks_written": self._done.count("write"),
            "tasks_verified": self._done.count("verify"),
            "questions_not_asked": self._script.unasked,
            "asks_without_answer": len(self._unanswered),
            "finished": status["rounds"][-1]["finished"],
        }

    def work(self, progress: Callable[[int, int], None] | None = None) -> bool:
        """Everyone works until they are told that nothing is left. Returns whether anyone had a task."""
        before = len(self._done)
        with ThreadPoolExecutor(len(self._browsers)) as threads:
            shifts = [threads.submit(self._shift, browser) for browser in self._browsers]
            try:
                while (waited := wait(shifts, timeout=2, return_when=FIRST_EXCEPTION)).not_done:
                    for shift in waited.done:
                        shift.result()
                    if progress:
                        progress(*_slots_done(self._study.status()))
                for shift in shifts:
                    shift.result()
            except BaseException:
                self._stop.set()
                raise
        return len(self._done) > before

    def _settled_status(self, watch: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
        """Waits for the workers, and for a round that will open by itself."""
        deadline = time.monotonic() + _WAIT_FOR_WORKERS_SECONDS
        while True:
            status = self._study.status()
            waits_for = status["next_round"] and status["next_round"]["waits_for"]
            if waits_for == "training" and status["images_waiting"]:
                deadline = time.monotonic() + _WAIT_FOR_WORKERS_SECONDS
                watch(next(job for job in status["model_jobs"] if job["purpose"] == "training"))
            elif not (status["jobs_due"] or waits_for == "opening" or self._is_filling(status)):
                return status
            if time.monotonic() > deadline:
                raise ServerError("the workers are not getting through their jobs; see `stumper status`")
            time.sleep(0.3)

    def _is_filling(self, status: dict[str, Any]) -> bool:
        """A round with all its work done is about to end, or to take in more images."""
        last = status["rounds"][-1]
        return not last["finished"] and not any(
            each["open"] or each["leased"] for each in last["slots"].values()
        )

    def _shift(self, browser: Browser) -> None:
        while not self._stop.is_set() and (task := browser.next_task()):
            try:
                self._done.append(
                    (self._write if task["stumper"]["stage"] == "write" else self._verify)(browser, task)
                )
            except Refusal as refusal:
                if refusal.code != "gone":
                    raise

    def _verify(self, browser: Browser, task: Task) -> str:
        # Only the manager's side knows which question of the script this is.
        [record] = self._study._api.get(self._study._path + "records/", task=task["id"])
        browser.answer(task, *self._script.next_answer(record))
        return "verify"

    def _write(self, browser: Browser, task: Task) -> str:
        image, progress = PurePosixPath(task["data"]["image"]).name, task["stumper"]
        if progress["attempts"] and not (last := progress["attempts"][-1])["verdict"]:
            progress = browser.judge(task, last["number"], "unsure")
        while progress["tries_left"]:
            line = self._script.next_line(image)
            if line is None:
                self._study._api.post(f"{self._study._path}tasks/{task['id']}/close/")
                browser.skip(task)
                return "closed"
            if attempt := self._ask(browser, task, line):
                if objection := line.objection(attempt["model_answer"]):
                    browser.answer(task, *objection, attempt=attempt["number"])
                    return "write"
                progress = browser.judge(task, attempt["number"], "correct")
        browser.submit(task)
        return "write"

    def _ask(self, browser: Browser, task: Task, line: Line) -> dict[str, Any] | None:
        """Returns nothing for a question that has been asked before."""
        for _ in range(_ASKS_OF_A_SLOW_MODEL):
            try:
                return dict(browser.ask(task, line.question)["attempts"][-1])
            except Refusal as refusal:
                if refusal.code == "repeated":
                    return None
                if refusal.code != "no_answer" or self._stop.wait(1):
                    raise
                self._unanswered.append(task["id"])
        raise ServerError("the model keeps failing to answer; see `stumper status` and the backend's log")


def _slots_done(status: dict[str, Any]) -> tuple[int, int]:
    stages = [slots for round in status["rounds"] for slots in round["slots"].values()]
    done = sum(slots["done"] for slots in stages)
    return done, done + sum(slots["open"] + slots["leased"] for slots in stages)
