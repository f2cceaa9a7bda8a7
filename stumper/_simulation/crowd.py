"""Simulated annotators at work, all at once."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any

from stumper._errors import ServerError
from stumper._simulation.browser import Browser, Refusal, Task

if TYPE_CHECKING:
    from stumper._sdk.study import Study

_WAIT_FOR_WORKERS_SECONDS = 120


class Crowd(ABC):
    def __init__(self, study: "Study") -> None:
        self._study = study
        self._stop = threading.Event()
        self._done: list[str] = []
        self._browsers: list[Browser] = []

    def recruit(self, role: str | None) -> None:
        # The same names each time, so that a second run takes up the tasks that the first one held.
        name = f"simulated-{len(self._browsers) + 1}"
        [invited] = self._study._invite(names=[name], role=role, renew=True, simulated=True)
        self._browsers.append(Browser(invited["link"]))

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

    def _settled_status(self, awaited: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        """Waits while the server has work of its own, for as long as that work moves on."""
        last, since = None, time.monotonic()
        while now := awaited(status := self._study.status()):
            if now != last:
                last, since = now, time.monotonic()
            elif time.monotonic() - since > _WAIT_FOR_WORKERS_SECONDS:
                raise ServerError("the workers are not getting through their jobs; see `stumper status`")
            time.sleep(0.3)
        return status

    @abstractmethod
    def _do(self, browser: Browser, task: Task) -> str:
        """Returns what was done, for the counts."""

    def _shift(self, browser: Browser) -> None:
        while not self._stop.is_set() and (task := browser.next_task()):
            try:
                self._done.append(self._do(browser, task))
            except Refusal as refusal:
                if refusal.code != "gone":
                    raise


def is_filling(status: dict[str, Any]) -> bool:
    """A round with all its work done is about to end, or to take in more."""
    running = [round for round in status["rounds"] if not round["finished"]]
    slots = (each for round in running for each in round["slots"].values())
    return bool(running) and not any(each["open"] or each["leased"] for each in slots)


def _slots_done(status: dict[str, Any]) -> tuple[int, int]:
    stages = [slots for round in status["rounds"] for slots in round["slots"].values()]
    done = sum(slots["done"] for slots in stages)
    return done, done + sum(slots["open"] + slots["leased"] for slots in stages)
