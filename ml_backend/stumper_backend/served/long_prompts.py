"""Finds how much text a server takes. Some refuse a long prompt, and some cut it in silence."""

from collections.abc import Sequence

from stumper._core.chat.client import Chat, Part
from stumper._core.chat.replies import Reply
from stumper_backend.served.asking import PATIENT_SECONDS

# Of subtitles, and of a transcript. The first holds an hour's speech, and the others are for small servers.
_MOST_CHARACTERS = (80_000, 16_000, 4_000, 1_000)
_PADDING_WORDS = 1000
# No server cuts a prompt as short as this.
_SAFE_CHARACTERS = 2000


class LongPrompts:
    """What it has found for a number of images and sounds holds for all later calls with as many."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._limits: dict[int, int] = {}
        self._longest_whole: dict[int, int] = {}

    def limit(self, parts: Sequence[Part]) -> int:
        return self._limits.get(len(parts), _MOST_CHARACTERS[0])

    def lower(self, parts: Sequence[Part], limit: int) -> None:
        self._limits[len(parts)] = min(limit, self.limit(parts))

    @staticmethod
    def below(characters: int) -> int | None:
        return next((limit for limit in _MOST_CHARACTERS if limit < characters), None)

    def was_cut(self, parts: Sequence[Part], prompt: str, reply: Reply) -> bool:
        """If it was, a longer prompt takes no more tokens. Only the longest so far needs that call."""
        if not reply.input_tokens or len(prompt) <= self._longest_whole.get(len(parts), _SAFE_CHARACTERS):
            return False
        longer = self._chat.say(parts, "so " * _PADDING_WORDS + prompt, PATIENT_SECONDS)
        if longer.input_tokens and longer.input_tokens - reply.input_tokens < _PADDING_WORDS / 2:
            return True
        self._longest_whole[len(parts)] = len(prompt) + _PADDING_WORDS // 2
        return False
