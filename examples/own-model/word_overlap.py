"""A masked model of one's own: it prefers the option whose words are in the subtitles.

Install this folder beside Stumper, and put `model: word-overlap` in a modality study's file.
"""

import re


class WordOverlap:
    version = "1"

    def __init__(self, argument: str, device: str) -> None:
        self._weight = float(argument or 10)

    def probabilities(self, question) -> list[float]:
        """Called once for each mask. `frames`, `subtitles` and `audio` are None when they are masked."""
        said = set(re.findall(r"\w+", (question.subtitles or "").lower()))
        words = [set(re.findall(r"\w+", option.lower())) for option in question.options]
        scores = [1 + self._weight * (each <= said) for each in words]
        return [score / sum(scores) for score in scores]
