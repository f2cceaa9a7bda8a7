"""Simulated writers and verifiers."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from stumper._rules.answers import Answer
from stumper._simulation.browser import Browser, Refusal, Task
from stumper._simulation.crowd import ACCURACY, MOST_PEOPLE, Crowd, is_filling, patiently
from stumper._simulation.script import Line, Script

if TYPE_CHECKING:
    from stumper._sdk.study import Study

_GUESSES = ("yes", "no", "0", "1", "2", "3", "4", "white", "red", "black")


class Writers(Crowd):
    def __init__(
        self, study: "Study", script: Script, roles: Sequence[str | None], careless_percent: float = 0
    ) -> None:
        super().__init__(study, careless_percent)
        self._script = script
        self._unanswered: list[int] = []
        for role in roles:
            self.recruit(role)

    def finish(
        self,
        progress: Callable[[int, int], None] | None,
        watch: Callable[[dict[str, Any]], None],
        replacing: bool = False,
    ) -> dict[str, Any]:
        """Works round after round, until what is left needs other people, more images or a manager.

        With `replacing`, others are invited for those who have been rejected, paused or excluded.
        """
        wanted = self._earlier_people() if replacing else 0
        while True:
            while len(self._browsers) < wanted:
                self.recruit(None)
            status = self._settled_status(lambda status: _awaited(status, watch))
            if not self.work(progress):
                lost = replacing and any(status["crowd"][each] for each in ("rejected", "paused", "excluded"))
                wanted = min(MOST_PEOPLE, len(self._browsers) + lost * max(status["people_needed"].values()))
                if wanted <= len(self._browsers):
                    break
        return {
            "annotators": len(self._browsers),
            "careless": list(self._careless.values()),
            "tasks_written": self._done.count("write"),
            "tasks_verified": self._done.count("verify"),
            "questions_not_asked": self._script.unasked,
            "asks_without_answer": len(self._unanswered),
            "finished": status["rounds"][-1]["finished"],
        }

    def _do(self, browser: Browser, task: Task) -> str:
        return (self._write if task["stumper"]["stage"] == "write" else self._verify)(browser, task)

    def _verify(self, browser: Browser, task: Task) -> str:
        record, accepted = self._behind(task)
        if not record and not accepted:
            # They cannot tell whether a rewrite has changed the meaning, and take it that it has not.
            rewrites = self._study._api.get(self._study._path + "experiments/attack/", task=task["id"])
            accepted = [each["accepted_answer"] for each in rewrites]
        luck = self._luck(browser, (task["data"]["image"], task["data"]["question"]))
        if browser in self._careless:
            browser.answer(task, luck.choice(_GUESSES), "yes")
        elif record:
            browser.answer(task, *self._script.next_answer(record))
        elif accepted and luck.random() < ACCURACY:
            browser.answer(task, accepted[0], "yes")
        else:
            browser.answer(task, luck.choice(_GUESSES), "maybe")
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
                if browser in self._careless:
                    guess = self._luck(browser, (image, line.question)).choice(_GUESSES)
                    line = Line(line.question, [Answer(guess, "yes")] * 10)
                if objection := line.objection(attempt["model_answer"]):
                    browser.answer(task, *objection, attempt=attempt["number"])
                    return "write"
                progress = browser.judge(task, attempt["number"], "correct")
        browser.submit(task)
        return "write"

    def _ask(self, browser: Browser, task: Task, line: Line) -> dict[str, Any] | None:
        """Returns nothing for a question that has been asked before."""
        try:
            reply = patiently(
                lambda: browser.ask(task, line.question),
                self._stop,
                lambda: self._unanswered.append(task["id"]),
            )
        except Refusal as refusal:
            if refusal.code == "repeated":
                return None
            raise
        return dict(reply["attempts"][-1])


def _awaited(status: dict[str, Any], watch: Callable[[dict[str, Any]], None]) -> object:
    waits_for = status["next_round"] and status["next_round"]["waits_for"]
    if waits_for == "training" and status["images_waiting"]:
        watch(next(job for job in status["model_jobs"] if job["purpose"] == "training"))
        # Training may take any time, so each look at it counts as news.
        return object()
    return status["jobs_due"] or waits_for == "opening" or is_filling(status)
