"""Simulated writers of multimodal questions, with simulated groups to vote on what they make up."""

from collections.abc import Callable
from typing import Any

from stumper._errors import InputError
from stumper._rules.sampling import lot
from stumper._simulation.browser import Browser, Task
from stumper._simulation.crowd import MOST_PEOPLE, is_filling, patiently
from stumper._simulation.viewers import Viewers

_THINGS = "door window lamp chair table clock book bag hat cup phone key".split()  # noqa: SIM905
# Of a hundred questions: one modality solves the first so many, and nothing solves the next.
_TOO_EASY, _UNSOLVABLE = 10, 5
_MOST_WRITERS = 5


class Authors(Viewers):
    def rehearse(self, size: int | None, progress: Callable[[int, int], None]) -> dict[str, Any]:
        """With no size, people are invited as `status` asks for them. Writers always are."""
        if not (status := self._settled_status(_awaited))["rounds"]:
            raise InputError(f"{self._study.name} has no scenes. {' '.join(status['warnings'])}")
        settings, writers = self._study.settings, 0
        wanted = size or max(self._earlier_people(), settings["votes"] * len(status["groups"]))
        while True:
            while len(self._browsers) - writers < wanted:
                self.recruit(None, f"simulated-{len(self._browsers) - writers + 1}")
            slots = status["rounds"][-1]["slots"]["write"]
            if (
                slots["open"] + slots["leased"]
                and writers < _MOST_WRITERS
                and (not writers or "write" in status["people_needed"])
            ):
                self.recruit("write", f"simulated-writer-{(writers := writers + 1)}")
            worked, before = self.work(progress), (wanted, status["people_needed"])
            status = self._settled_status(_awaited)
            short = sum(count for name, count in status["people_needed"].items() if name != "write")
            wanted = size or min(MOST_PEOPLE, wanted + short)
            lacks_writer = "write" in status["people_needed"] and writers < _MOST_WRITERS
            if not worked and before == (wanted, status["people_needed"]) and not lacks_writer:
                return {
                    "annotators": len(self._browsers),
                    "careless": list(self._careless.values()),
                    "written": self._done.count("write"),
                    "answers": len(self._done) - self._done.count("write"),
                    "finished": status["rounds"][-1]["finished"],
                }

    def _do(self, browser: Browser, task: Task) -> str:
        if (panel := task["stumper"])["stage"] != "write":
            return super()._do(browser, task)
        luck = self._luck(
            browser, sorted(map(str, task["data"].get("subtitles", []))) or task["data"]["video"][-20:]
        )
        # They revise once, if they are called out.
        while (
            panel["tries_left"]
            and len(panel["drafts"]) < 2
            and all(each["called_out"] for each in panel["drafts"])
        ):
            right, *wrong = (f"the {each}" for each in luck.sample(_THINGS, self._study.settings["options"]))
            question = "What is in view when the last words are said?"
            if (original := task["stumper"]["original"]) and luck.random() < 0.5:
                question, right, wrong = (
                    original["question"],
                    original["right"],
                    [f"not {each}" for each in wrong],
                )
            panel = patiently(lambda: browser.draft(task, question, right, wrong), self._stop)  # noqa: B023
        browser.submit(task, draft={"number": panel["drafts"][-1]["number"]})
        return "write"

    def _solving(self, record: dict[str, Any]) -> list[set[str]]:
        settings = self._study.settings
        ticket, modalities = (
            lot(settings["seed"], "written", record["original"]["id"]),
            settings["modalities"],
        )
        if ticket % 100 < _TOO_EASY:
            return [{modalities[ticket // 100 % len(modalities)]}]
        return [set(modalities)] * (ticket % 100 >= _TOO_EASY + _UNSOLVABLE)


def _awaited(status: dict[str, Any]) -> object:
    return status["cuts_due"] + status["jobs_due"] + status["updating"] or is_filling(status)
