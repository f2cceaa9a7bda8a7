"""A question's options, from the cells that hold them, and without their letters."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats.tables import first_of, text_of
from stumper._kinds.clips.instances import MAX_OPTIONS

LETTERS = "abcdefghij"
# In "A.D." and "B.C." the letter is no label.
_LABELLED = re.compile(
    r"(?:[(\[\uff08]([a-j])[)\]\uff09]\.?|([a-j])(?:[):\u3001\uff0e\uff1a]|\.(?![a-z]\.)))\s*(\S.*)", re.I
)
_TEXT_KEYS = ("choice", "text", "option")
_LONGEST_LIST = 30_000


def written_options(cells: Sequence[Any], padding: str) -> list[str]:
    """From one cell with a list, or from a cell for each. Only separate columns are ever padded."""
    is_list = len(cells) == 1
    options = [text_of(option) for option in (_listed(cells[0]) if is_list else cells)]
    while options and options[-1] in ("", "" if is_list else padding):
        options.pop()
    if not 2 <= len(options) <= MAX_OPTIONS:
        raise InputError(f"a question needs 2 to {MAX_OPTIONS} options, and this has {len(options)}")
    if "" in options:
        raise InputError(f"option {options.index('') + 1} of its {len(options)} is empty")
    return options


def _listed(cell: Any) -> list[Any]:
    if isinstance(cell, str):
        cell = _parsed(cell.strip())
    if isinstance(cell, dict):
        by_letter = {str(key).lower(): text for key, text in cell.items()}
        if sorted(by_letter) == list(LETTERS[: len(by_letter)]):
            return [by_letter[letter] for letter in sorted(by_letter)]
        # The Hub stores a list of objects as an object of lists.
        cell = _text_in(cell)
    if not isinstance(cell, list):
        raise InputError("its options must be a JSON list, or have a column each: option1, option2")
    return [_text_in(option) if isinstance(option, dict) else option for option in cell]


def _text_in(option: dict[str, Any]) -> Any:
    return option.get(first_of(option, _TEXT_KEYS) or "", option)


def _parsed(cell: str) -> Any:
    """A list in a CSV file, as JSON or as a data frame writes it."""
    if cell[:1] + cell[-1:] not in ("[]", "{}") or len(cell) > _LONGEST_LIST:
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return json.loads(json.dumps(parse(cell)))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def labelled(text: str) -> tuple[int, str] | None:
    """For "B. A map", the letter's place and the rest."""
    match = _LABELLED.fullmatch(text)
    if match is None or not (letter := (match[1] or match[2]).lower()).isascii() or letter not in LETTERS:
        return None
    return LETTERS.index(letter), match[3]


def without_letters(options: list[str]) -> tuple[list[str], str]:
    """The options and any note. Letters come off only if all have their own, so "A. Lincoln" alone stays."""
    parts = [labelled(option) for option in options]
    in_place = [part[1] for place, part in enumerate(parts) if part and part[0] == place]
    if len(in_place) == len(options):
        return in_place, ""
    if len(in_place) > 1 or all(part and part[0] < len(options) for part in parts):
        return options, "its options' letters are not all there in order, so they stay, and count as text"
    return options, ""
